package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"code.gitea.io/sdk/gitea"
	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/forge/giteatest"
	"belay/internal/testenv"
)

// The people on the forge. Olga owns each repository, Will runs belay and may push, and Sam is a stranger.
const (
	owner    = "olga"
	writer   = "will"
	stranger = "sam"
)

// forgeWorld is a real Gitea, on which each script has a repository of its own name.
type forgeWorld struct {
	url   string
	users map[string]*giteatest.User
}

// TestPullRequests runs the scripts in testdata/forge. Beyond the usual commands they have gitea,
// whose forms are in forgeWorld.command, and the variables ACTION, REPO_URL and OWNER_REMOTE.
func TestPullRequests(t *testing.T) {
	codex, server := testenv.Codex(t), giteatest.Start(t)
	w := &forgeWorld{url: server.URL, users: map[string]*giteatest.User{}}
	for _, name := range []string{owner, writer, stranger} {
		w.users[name] = server.NewUser(t, name)
	}
	action, err := filepath.Abs("../action.yml")
	if err != nil {
		t.Fatal(err)
	}
	cmds := commands()
	cmds["gitea"] = command{"gitea USER VERB ARGS", 2, unlimited, false, w.command}.call
	testscript.Run(t, testscript.Params{
		Dir: "testdata/forge", WorkdirRoot: testenv.Home(t), Cmds: cmds,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ACTION", action)
			return setUp(env, codex)
		},
	})
}

// command acts on the forge as a user.
func (w *forgeWorld) command(ts *script, _ bool, args []string) {
	user, repo, verb, args := w.users[args[0]], ts.Name(), args[1], args[2:]
	api := user.API
	index := func() int64 { return int64(number(ts, args[0])) }
	var err error
	switch fmt.Sprint(verb, " ", len(args)) {
	case "create 0":
		w.create(ts, repo)
	case "fork 0": // and add it as the remote called fork
		_, _, err = api.CreateFork(owner, repo, gitea.CreateForkOption{})
		exits(ts, 0, []string{"git", "remote", "add", "fork", user.CloneURL(user.Name + "/" + repo)})
	case "issue 2": // TITLE BODY
		_, _, err = api.CreateIssue(owner, repo, gitea.CreateIssueOption{Title: args[0], Body: args[1]})
	case "comment 2": // NUMBER BODY
		_, _, err = api.CreateIssueComment(owner, repo, index(), gitea.CreateIssueCommentOption{Body: args[1]})
	case "review 4": // NUMBER PATH INLINE TEXT
		_, _, err = api.CreatePullReview(owner, repo, index(), gitea.CreatePullReviewOptions{
			State: gitea.ReviewStateComment, Body: args[3],
			Comments: []gitea.CreatePullReviewComment{{Path: args[1], Body: args[2], NewLineNum: 1}},
		})
	case "status 3": // COMMIT STATE DESCRIPTION
		_, _, err = api.CreateStatus(owner, repo, args[0], gitea.CreateStatusOption{Context: "ci", State: gitea.StatusState(args[1]), Description: args[2]})
	case "retitle 2": // NUMBER TITLE
		_, _, err = api.EditPullRequest(owner, repo, index(), gitea.EditPullRequestOption{Title: args[1]})
	case "close 1":
		_, _, err = api.EditPullRequest(owner, repo, index(), gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	case "merge 1":
		eventually(ts, "the merge", func() bool {
			merged, _, _ := api.MergePullRequest(owner, repo, index(), gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge})
			return merged
		})
	case "show 1":
		fmt.Fprint(ts.Stdout(), describe(ts, api, repo, index()))
	case "await 2": // NUMBER TEXT, which show must print
		eventually(ts, args[1], func() bool { return strings.Contains(describe(ts, api, repo, index()), args[1]) })
	default:
		ts.Fatalf("gitea has no command %q with %d arguments", verb, len(args))
	}
	ts.Check(err)
}

// create puts the script's repository on the forge as its origin, and logs belay in as the writer.
func (w *forgeWorld) create(ts *script, repo string) {
	api, path := w.users[owner].API, owner+"/"+repo
	_, _, err := api.CreateRepo(gitea.CreateRepoOption{Name: repo, DefaultBranch: "main"})
	ts.Check(err)
	_, err = api.AddCollaborator(owner, repo, writer, gitea.AddCollaboratorOption{Permission: new(gitea.AccessModeWrite)})
	ts.Check(err)
	for _, pair := range w.users[writer].Env() {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
	ts.Setenv("REPO_URL", w.url+"/"+path)
	ts.Setenv("OWNER_REMOTE", w.users[owner].CloneURL(path))
	exits(ts, 0, []string{"git", "remote", "add", "origin", w.users[writer].CloneURL(path)})
	exits(ts, 0, []string{"git", "push", "-qu", "origin", "main"})
}

// describe gives an issue or a pull request with all its comments.
func describe(ts *script, api *gitea.Client, repo string, index int64) string {
	var b strings.Builder
	issue, _, err := api.GetIssue(owner, repo, index)
	if err != nil {
		return err.Error() + "\n"
	}
	fmt.Fprintf(&b, "title: %s\nstate: %s\n%s\n", issue.Title, issue.State, issue.Body)
	comments, _, err := api.ListIssueComments(owner, repo, index, gitea.ListIssueCommentOptions{})
	ts.Check(err)
	for _, c := range comments {
		fmt.Fprintf(&b, "%s says: %s\n", c.Poster.UserName, c.Body)
	}
	if issue.PullRequest == nil {
		return b.String()
	}
	reviews, _, err := api.ListPullReviews(owner, repo, index, gitea.ListPullReviewsOptions{})
	ts.Check(err)
	for _, review := range reviews {
		inline, _, err := api.ListPullReviewComments(owner, repo, index, review.ID)
		ts.Check(err)
		for _, c := range inline {
			fmt.Fprintf(&b, "%s says on %s: %s\n", c.Reviewer.UserName, c.Path, c.Body)
		}
	}
	return b.String()
}
