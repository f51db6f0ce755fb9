package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"

	"belay/internal/forge"
	"belay/internal/forge/giteatest"
	"belay/internal/forge/inert"
	"belay/internal/git"
	. "belay/internal/git/gittest"
)

// giteaWorld is the real server, with a clone from which branches are pushed.
type giteaWorld struct {
	t      *testing.T
	server *giteatest.Server
	users  map[string]*giteatest.User
	clone  *git.Repo
}

func newGiteaWorld(t *testing.T) *giteaWorld {
	w := &giteaWorld{t: t, server: giteatest.Start(t), users: map[string]*giteatest.User{}}
	for _, name := range []string{owner, writer, reader, stranger} {
		w.users[name] = w.server.NewUser(t, name)
	}
	path := w.users[owner].NewRepo(t, "app", w.users[writer])
	Must(w.users[owner].API.AddCollaborator(owner, "app", reader, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeRead)}))
	result(w.users[stranger].API.CreateFork(owner, "app", gitea.CreateForkOption{}))
	dir := t.TempDir()
	Sh(t, dir, fmt.Sprintf("git clone -q %s . && git remote add fork %s", w.users[writer].CloneURL(path), w.users[stranger].CloneURL(stranger+"/app")))
	w.clone = At(t, dir)
	return w
}

func result[T any](value T, _ *gitea.Response, err error) T { return Must(value, err) }

func (w *giteaWorld) repo() forge.Repo {
	return forge.Repo{Kind: forge.Gitea, Server: w.server.URL, Path: owner + "/app"}
}

func (w *giteaWorld) token(user string) string { return w.users[user].Token }

// push also shows that Gitea takes a receipt's ref.
func (w *giteaWorld) push(branch string, fork bool) string {
	ctx, name := w.t.Context(), map[bool]string{false: "origin", true: "fork"}[fork]
	commit := Sh(w.t, w.clone.Root, fmt.Sprintf(`git checkout -q --detach origin/main; put file.txt '1\n2\n3\n'; put %s.txt %s; commit; git rev-parse HEAD`, branch, name))
	remote, receipt := Must(w.clone.Remote(ctx, name)), Sh(w.t, w.clone.Root, "echo receipt | git hash-object -w --stdin")
	OK(w.t, w.clone.Push(ctx, git.PushRequest{Remote: remote, Branch: branch, Commit: git.Hash(commit), Receipt: git.Hash(receipt)}))
	Equal(w.t, Must(w.clone.RemoteRefs(ctx, remote, "refs/receipts/"+commit))["refs/receipts/"+commit], git.Hash(receipt))
	return commit
}

func (w *giteaWorld) openIssue(user, title, body string) int {
	return int(result(w.users[user].API.CreateIssue(owner, "app", gitea.CreateIssueOption{Title: title, Body: body})).Index)
}

func (w *giteaWorld) comment(user string, number int, body string) {
	result(w.users[user].API.CreateIssueComment(owner, "app", int64(number), gitea.CreateIssueCommentOption{Body: body}))
}

func (w *giteaWorld) inline(user string, number, line int, body string, resolved bool) {
	api := w.users[user].API
	review := result(api.CreatePullReview(owner, "app", int64(number), gitea.CreatePullReviewOptions{
		State: gitea.ReviewStateComment, Comments: []gitea.CreatePullReviewComment{{Path: "file.txt", Body: body, NewLineNum: int64(line)}},
	}))
	if resolved {
		w.users[user].Resolve(w.t, w.repo().Path, result(api.ListPullReviewComments(owner, "app", int64(number), review.ID))[0].ID)
	}
}

func (w *giteaWorld) review(user string, number int, approve bool) {
	state := map[bool]gitea.ReviewStateType{true: gitea.ReviewStateApproved, false: gitea.ReviewStateRequestChanges}[approve]
	result(w.users[user].API.CreatePullReview(owner, "app", int64(number), gitea.CreatePullReviewOptions{State: state, Body: "a review"}))
}

func (w *giteaWorld) status(commit, name, state, description string) {
	result(w.users[owner].API.CreateStatus(owner, "app", commit, gitea.CreateStatusOption{Context: name, State: gitea.StatusState(state), Description: description}))
}

func (w *giteaWorld) conflict(int) {
	Sh(w.t, w.clone.Root, "git checkout -q --detach origin/main; put other.txt theirs; commit; git push -q origin HEAD:main")
}

func (w *giteaWorld) finish(number int, merge bool) {
	api := w.users[owner].API
	if !merge {
		result(api.EditPullRequest(owner, "app", int64(number), gitea.EditPullRequestOption{State: new(gitea.StateClosed)}))
		return
	}
	giteatest.Eventually(w.t, "the merge", func() bool {
		merged, _, _ := api.MergePullRequest(owner, "app", int64(number), gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge})
		return merged
	})
}

func TestGiteaClosesOnlyTheBoundIssue(t *testing.T) {
	w := newGiteaWorld(t)
	ctx, c := t.Context(), open(t, w.repo(), w.token(writer))
	bound, other, control := w.openIssue(owner, "Bound", ""), w.openIssue(owner, "Other", ""), w.openIssue(owner, "Control", "")
	hostile := fmt.Sprintf("Fixes #%d and closes olga/app#%[1]d and resolves %s/issues/%[1]d \n```", other, w.repo().URL())
	w.push("fix", false)
	pr := publish(t, c, forge.Content{Head: forge.Head{Branch: "fix"}, Title: hostile, Body: hostile, Closes: &forge.IssueID{Repo: w.repo(), Number: bound}}, true)
	w.finish(pr.Number, true)
	Sh(t, w.clone.Root, fmt.Sprintf("git fetch -q; git checkout -q origin/main; commit '%s'; commit 'Fixes #%d'; git push -q origin HEAD:main", inert.CommitMessage(hostile), control))
	giteatest.Eventually(t, "the issues to close", func() bool { return Must(c.Issue(ctx, bound)).Closed && Must(c.Issue(ctx, control)).Closed })
	Equal(t, Must(c.Issue(ctx, other)).Closed, false)

	_, err := c.Issue(ctx, pr.Number)
	Equal(t, strings.Contains(err.Error(), "not an issue"), true)
}

func TestGiteaTeamThatOnlyReadsHasNoWriteAccess(t *testing.T) {
	w := newGiteaWorld(t)
	api := w.users[owner].API
	result(api.CreateOrg(gitea.CreateOrgOption{Name: "acme"}))
	result(api.CreateOrgRepo("acme", gitea.CreateRepoOption{Name: "app", AutoInit: true, Readme: "Default"}))
	for mode, members := range map[gitea.AccessMode][]string{gitea.AccessModeWrite: {writer, stranger}, gitea.AccessModeRead: {reader}} {
		team := result(api.CreateTeam("acme", gitea.CreateTeamOption{
			Name: string(mode), Permission: mode, IncludesAllRepositories: true, Units: []gitea.RepoUnitType{gitea.RepoUnitCode, gitea.RepoUnitIssues, gitea.RepoUnitPulls},
		}))
		for _, member := range members {
			Must(api.AddTeamMember(team.ID, member))
		}
	}
	result(api.CreateIssue("acme", "app", gitea.CreateIssueOption{Title: "It breaks"}))
	for _, user := range []string{reader, stranger} {
		result(w.users[user].API.CreateIssueComment("acme", "app", 1, gitea.CreateIssueCommentOption{Body: user}))
	}
	for _, user := range []string{owner, writer} {
		c := open(t, forge.Repo{Kind: forge.Gitea, Server: w.server.URL, Path: "acme/app"}, w.token(user))
		Equal(t, bodies(Must(c.Issue(t.Context(), 1)).Comments, func(forge.Comment) bool { return true }), stranger)
	}
}

// No runner takes the job, so the test reports its failure, and a proxy supplies its log.
func TestGiteaFindsTheLogOfAnActionsJob(t *testing.T) {
	w := newGiteaWorld(t)
	commit := Sh(t, w.clone.Root, `put .gitea/workflows/ci.yml 'name: ci\non: push\njobs:\n  a: {runs-on: x, steps: [run: a]}\n  b: {runs-on: x, steps: [run: b]}\n'
		commit; git push -q origin HEAD:main; git rev-parse HEAD`)
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(Must(url.Parse(w.server.URL))))
	mux.HandleFunc("/api/v1/repos/olga/app/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "log "+r.PathValue("id")) })
	proxy := httptest.NewServer(mux)
	defer proxy.Close()
	c := open(t, forge.Repo{Kind: forge.Gitea, Server: proxy.URL, Path: w.repo().Path}, w.token(owner))

	var ci forge.CI
	read := func() bool {
		ci = Must(c.CI(t.Context(), forge.PullRequest{HeadCommit: commit}))
		return len(ci.Pending) == 2
	}
	giteatest.Eventually(t, "the jobs", read)
	for _, job := range ci.Pending {
		result(w.users[owner].API.CreateStatus(owner, "app", commit, gitea.CreateStatusOption{Context: job.Name, TargetURL: job.URL, State: gitea.StatusFailure}))
	}
	read()
	Equal(t, len(ci.Failed), 2)
	for _, job := range ci.Failed {
		Equal(t, job.Name, map[string]string{"log 1": "ci / a (push)", "log 2": "ci / b (push)"}[job.Detail])
	}
}
