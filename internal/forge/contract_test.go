package forge_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/forge"
	"belay/internal/forge/giteatest"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
	"belay/internal/testenv"
)

// TestMain leaves the tests no network but loopback, and none of the machine's logins.
func TestMain(m *testing.M) {
	Isolate()
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"GH_", "GITHUB_", "GL_", "GLAB_", "GITLAB_", "CI_SERVER_", "GITEA_", "FORGEJO_"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	_ = os.Setenv("HOME", os.DevNull)
	testenv.Isolate(m, "")
}

// The people in every world. Belay acts as the writer, or as the stranger, who has a fork.
const owner, writer, reader, stranger = "olga", "walt", "rita", "sam"

// world is a forge as other people use it.
type world interface {
	repo() forge.Repo
	token(user string) string
	push(branch string, fork bool) (commit string)
	openIssue(user, title, body string) int
	comment(user string, number int, body string)
	inline(user string, number, line int, body string, resolved bool) // on file.txt
	review(user string, number int, approve bool)
	status(commit, name, state, description string) // pending, success or failure
	conflict(number int)
	finish(number int, merge bool)
}

func noWait(context.Context, time.Duration, string) error { return nil }

// signIn sets the variables that name the server and its token.
func signIn(t *testing.T, repo forge.Repo, token string) {
	names := map[forge.Kind][2]string{
		forge.GitHub: {"GH_HOST", "GH_ENTERPRISE_TOKEN"}, forge.GitLab: {"GITLAB_HOST", "GITLAB_TOKEN"}, forge.Gitea: {"GITEA_HOST", "GITEA_TOKEN"},
	}[repo.Kind]
	t.Setenv(names[0], repo.Server)
	t.Setenv(names[1], token)
}

func open(t *testing.T, repo forge.Repo, token string) *forge.Client {
	signIn(t, repo, token)
	return Must(forge.Open(t.Context(), repo, forge.Options{Wait: noWait}))
}

// wantError also checks that the error says what to do next.
func wantError(t *testing.T, err, want error) {
	t.Helper()
	if p, ok := errors.AsType[*problem.Error](err); !ok || len(p.Next) == 0 || !errors.Is(err, want) {
		t.Fatalf("got %v, want %v with a next command", err, want)
	}
}

func publish(t *testing.T, c *forge.Client, content forge.Content, wantNew bool) forge.PullRequest {
	t.Helper()
	pr, created, err := c.Publish(t.Context(), content)
	OK(t, err)
	Equal(t, created, wantNew)
	return pr
}

func bodies(comments []forge.Comment, keep func(forge.Comment) bool) string {
	var texts []string
	for _, c := range comments {
		if keep(c) {
			texts = append(texts, c.Body)
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

func TestContract(t *testing.T) {
	t.Run("GitHub", func(t *testing.T) { contract(t, newMock(t, forge.GitHub)) })
	t.Run("GitLab", func(t *testing.T) { contract(t, newMock(t, forge.GitLab)) })
	t.Run("Gitea", func(t *testing.T) { contract(t, newGiteaWorld(t)) })
}

// contract follows one change from its issue to its merge. Every list has more than one page.
func contract(t *testing.T, w world) {
	ctx, repo := t.Context(), w.repo()
	Equal(t, Must(forge.Locate(ctx, repo.URL()+".git")), repo) // no setting names the server yet
	_, err := forge.Open(ctx, repo, forge.Options{})
	wantError(t, err, forge.ErrNoToken)
	_, err = open(t, repo, "an-expired-token").DefaultBranch(ctx)
	wantError(t, err, forge.ErrBadToken)
	Equal(t, strings.Contains(err.Error(), "an-expired-token"), false)

	c := open(t, repo, w.token(writer))
	Equal(t, Must(c.DefaultBranch(ctx)), "main")
	issue := checkIssue(t, w, c)
	pr := checkPublish(t, w, c, issue)
	checkCI(t, w, c, pr)
	checkComments(t, w, c, pr.Number)
	checkFork(t, w, pr)

	w.finish(pr.Number, true)
	Equal(t, Must(c.PullRequest(ctx, pr.Number)).State, forge.StateMerged)
	_, found, err := c.FindPullRequest(ctx, forge.Head{Branch: "belay/fix"})
	OK(t, err)
	Equal(t, found, false)
}

func checkIssue(t *testing.T, w world, c *forge.Client) forge.IssueID {
	number := w.openIssue(stranger, "It breaks", "Steps")
	for _, user := range []string{stranger, owner, reader, writer} {
		w.comment(user, number, user)
	}
	id := Must(forge.LocateIssue(t.Context(), fmt.Sprint("#", number), w.repo().URL()))
	issue := Must(c.Issue(t.Context(), id.Number))
	Equal(t, Must(forge.LocateIssue(t.Context(), issue.URL+"#note_1", "")), issue.IssueID)
	Equal(t, issue.Title+"/"+issue.Body, "It breaks/Steps")
	Equal(t, issue.Author.Access, forge.NoWriteAccess)
	Equal(t, bodies(issue.Comments, func(forge.Comment) bool { return true }), "olga,walt")
	_, err := c.Issue(t.Context(), 999)
	wantError(t, err, forge.ErrNotFound)
	return id
}

func checkPublish(t *testing.T, w world, c *forge.Client, issue forge.IssueID) forge.PullRequest {
	commit := w.push("belay/fix", false)
	content := forge.Content{Head: forge.Head{Branch: "belay/fix"}, Title: "WIP: Fix it", Body: "Ask @olga\n/close", Closes: &issue}
	pr := publish(t, c, content, true)
	Equal(t, fmt.Sprint(pr.State, pr.Draft, " ", pr.Base, " ", pr.HeadCommit), "openfalse main "+commit)
	Equal(t, pr.Body, fmt.Sprintf("Closes #%d\n\nAsk @\u200bolga\n/\u200bclose", issue.Number))

	w.push("draft", false)
	draft := forge.Content{Head: forge.Head{Branch: "draft"}, Title: "One", Draft: true}
	first := publish(t, c, draft, true)
	draft.Title, draft.Body, draft.Draft = strings.Repeat("é", 300), strings.Repeat("long ", 250_000), false
	again := publish(t, c, draft, false)
	Equal(t, fmt.Sprint(again.Number, first.Draft, again.Draft), fmt.Sprint(first.Number, true, true))
	Equal(t, strings.Contains(again.Body, "The rest is too long"), true)

	w.push("other", false)
	other := publish(t, c, forge.Content{Head: forge.Head{Branch: "other"}, Title: "Other"}, true)
	content.Title = "Fix it well"
	Equal(t, publish(t, c, content, false).Title, "Fix it well")

	becomes := func(want forge.Mergeability) {
		giteatest.Eventually(t, "mergeability", func() bool { return Must(c.PullRequest(t.Context(), other.Number)).Mergeability == want })
	}
	becomes(forge.Mergeable)
	w.conflict(other.Number)
	becomes(forge.Conflicting)
	w.finish(other.Number, false)
	Equal(t, Must(c.PullRequest(t.Context(), other.Number)).State, forge.StateClosed)
	return pr
}

func checkCI(t *testing.T, w world, c *forge.Client, pr forge.PullRequest) {
	after := func(name, state string, want forge.CIState) forge.CI {
		t.Helper()
		w.status(pr.HeadCommit, name, state, name+" says "+state)
		ci := Must(c.CI(t.Context(), pr))
		Equal(t, ci.State, want)
		return ci
	}
	Equal(t, Must(c.CI(t.Context(), pr)).State, forge.CINone)
	after("lint", "success", forge.CIGreen)
	after("build", "pending", forge.CIPending)
	ci := after("unit", "failure", forge.CIFailed)
	Equal(t, fmt.Sprint(len(ci.Failed), len(ci.Pending), ci.Failed[0].Name, ":", ci.Failed[0].Detail), "1 1unit:unit says failure")
	after("build", "success", forge.CIFailed)
	after("unit", "success", forge.CIGreen)
	Equal(t, Must(c.CI(t.Context(), forge.PullRequest{HeadCommit: pr.HeadCommit})).State, forge.CIGreen)
}

func checkComments(t *testing.T, w world, c *forge.Client, number int) {
	ctx := t.Context()
	w.comment(owner, number, "general")
	w.comment(reader, number, "from a reader")
	w.inline(owner, number, 2, "inline", false)
	w.inline(stranger, number, 1, "from a stranger", false)
	w.inline(owner, number, 3, "resolved", true)
	comments := Must(c.Comments(ctx, number))
	Equal(t, bodies(comments, func(forge.Comment) bool { return true }), "from a reader,from a stranger,general,inline")
	Equal(t, bodies(comments, forge.Comment.NeedsAnswer), "general,inline")

	named := func(body string) forge.Comment {
		return comments[slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Body == body })]
	}
	general, inline := named("general"), named("inline")
	Equal(t, fmt.Sprint(inline.Kind, " ", inline.Path, ":", inline.Line), "inline file.txt:2")
	forged := "<!-- belay answers " + general.ID + " -->"
	w.comment(stranger, number, forged)
	OK(t, c.Reply(ctx, number, inline, forged+" Done, @olga."))
	comments = Must(c.Comments(ctx, number))
	Equal(t, bodies(comments, forge.Comment.NeedsAnswer), "general")
	reply := comments[slices.IndexFunc(comments, func(c forge.Comment) bool { return c.Answers == inline.ID })]
	Equal(t, reply.Thread, inline.Thread)
	Equal(t, strings.Contains(reply.Body, "@olga") || strings.Contains(reply.Body, forged), false)
	OK(t, c.Reply(ctx, number, general, "Done."))
	Equal(t, bodies(Must(c.Comments(ctx, number)), forge.Comment.NeedsAnswer), "")

	requestsChanges := func() bool {
		return slices.ContainsFunc(Must(c.Comments(ctx, number)), func(c forge.Comment) bool {
			return c.Kind == forge.ChangesRequested && c.Author.Login == owner && c.Author.Access == forge.WriteAccess
		})
	}
	w.review(owner, number, false)
	Equal(t, requestsChanges(), true)
	w.review(owner, number, true)
	Equal(t, requestsChanges(), false)
}

// checkFork acts as someone without write access, whose branch has the same name as another's.
func checkFork(t *testing.T, w world, namesake forge.PullRequest) {
	ctx, c := t.Context(), open(t, w.repo(), w.token(stranger))
	commit := w.push("belay/fix", true)
	content := forge.Content{Head: forge.Head{Branch: "belay/fix", Fork: stranger + "/app"}, Title: "From a fork"}
	pr := publish(t, c, content, true)
	Equal(t, pr.HeadCommit, commit)
	Equal(t, publish(t, c, content, false).Number, pr.Number)
	found, _, err := c.FindPullRequest(ctx, forge.Head{Branch: "belay/fix", Fork: w.repo().Path})
	OK(t, err)
	Equal(t, found.Number, namesake.Number)

	w.inline(writer, pr.Number, 1, "rename", false)
	comments := Must(c.Comments(ctx, pr.Number))
	w.comment(reader, pr.Number, "from a reader")
	Equal(t, bodies(Must(c.Comments(ctx, pr.Number)), forge.Comment.NeedsAnswer), "rename")
	OK(t, c.Reply(ctx, pr.Number, comments[0], "Done."))
	Equal(t, bodies(Must(c.Comments(ctx, pr.Number)), forge.Comment.NeedsAnswer), "")
}
