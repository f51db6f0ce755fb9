package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// gitHub is the Forge for github.com and GitHub Enterprise.
type gitHub struct {
	api         *github.Client
	graphQLURL  string
	owner, name string
}

var gitHubPage = github.ListOptions{PerPage: 100}

// isGitHubCloud tells whether the API has a host of its own, and not a path on the server.
func isGitHubCloud(server address) bool {
	return server.hostname == "github.com" || strings.HasSuffix(server.hostname, ".ghe.com")
}

func newGitHub(t *transport, path string) (Forge, error) {
	t.writeGap = time.Second
	rest, graphQL := "/api/v3/", "/api/graphql"
	if isGitHubCloud(t.api) {
		t.api.hostname = "api." + t.api.hostname
		rest, graphQL = "/", "/graphql"
	}
	api, err := github.NewClient(github.WithHTTPClient(t.client()), github.WithURLs(new(t.api.String()+rest), nil), github.WithDisableRateLimitCheck())
	owner, name := splitRepoPath(path)
	return &gitHub{api: api, graphQLURL: t.api.String() + graphQL, owner: owner, name: name}, err
}

// collect reads every page of a list.
func collect[T any](list iter.Seq2[T, error]) (items []T, err error) {
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (g *gitHub) DefaultBranch(ctx context.Context) (string, error) {
	repo, _, err := g.api.Repositories.Get(ctx, g.owner, g.name)
	return repo.GetDefaultBranch(), err
}

// Access does not go by a comment's author_association, which is MEMBER or COLLABORATOR for
// people who can only read, too.
func (g *gitHub) Access(ctx context.Context, user User) (Access, error) {
	if sameLogin(user.Login, g.owner) {
		return WriteAccess, nil
	}
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, user.Login)
	return accessIf(level.GetPermission() == "admin" || level.GetPermission() == "write"), err
}

func gitHubUser(user *github.User) User { return User{ID: user.GetID(), Login: user.GetLogin()} }

func (g *gitHub) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return Issue{}, err
	}
	if issue.GetPullRequestLinks() != nil {
		return Issue{}, notAnIssue(number)
	}
	comments, err := g.generalComments(ctx, number)
	return Issue{
		URL: issue.GetHTMLURL(), Title: issue.GetTitle(), Body: issue.GetBody(), Closed: issue.GetState() == "closed",
		Author: gitHubUser(issue.GetUser()), Comments: comments,
	}, err
}

func (g *gitHub) FindPullRequest(ctx context.Context, head Head) (int, error) {
	// GitHub ignores this filter unless it names an owner.
	filter := Head{Branch: head.Branch, Fork: cmp.Or(head.Fork, g.owner)}.qualified()
	pulls, err := collect(g.api.PullRequests.ListIter(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", Head: filter, ListOptions: gitHubPage}))
	for _, pr := range pulls {
		source := cmp.Or(head.Fork, pr.GetBase().GetRepo().GetFullName())
		if pr.GetHead().GetRef() == head.Branch && strings.EqualFold(pr.GetHead().GetRepo().GetFullName(), source) {
			return pr.GetNumber(), nil
		}
	}
	return 0, err
}

func (g *gitHub) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return gitHubPullRequest(g.api.PullRequests.Get(ctx, g.owner, g.name, number))
}

func (g *gitHub) CreatePullRequest(ctx context.Context, content Content) (PullRequest, error) {
	request := github.CreatePullRequest{Title: &content.Title, Body: &content.Body, Head: content.Head.qualified(), Base: content.Base, Draft: &content.Draft}
	if owner, name := splitRepoPath(content.Head.Fork); strings.EqualFold(owner, g.owner) {
		request.HeadRepo = &name // the owner alone does not tell this fork from the repository
	}
	return gitHubPullRequest(g.api.PullRequests.Create(ctx, g.owner, g.name, request))
}

func (g *gitHub) UpdatePullRequest(ctx context.Context, number int, content Content) (PullRequest, error) {
	change := &github.PullRequest{Title: &content.Title, Body: &content.Body, Base: &github.PullRequestBranch{Ref: &content.Base}}
	return gitHubPullRequest(g.api.PullRequests.Edit(ctx, g.owner, g.name, number, change))
}

func gitHubPullRequest(pr *github.PullRequest, _ *github.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, err
	}
	result := PullRequest{
		Number: pr.GetNumber(), URL: pr.GetHTMLURL(), Title: pr.GetTitle(), Body: pr.GetBody(), Draft: pr.GetDraft(),
		State: stateOf(pr.GetMerged(), pr.GetState() == "closed"), HeadCommit: pr.GetHead().GetSHA(), Base: pr.GetBase().GetRef(),
	}
	if pr.GetMergeable() {
		result.Mergeability = Mergeable
	} else if pr.GetMergeableState() == "dirty" {
		result.Mergeability = Conflicting
	}
	return result, nil
}

// Jobs reads both of GitHub's mechanisms: check runs, and the older commit statuses.
func (g *gitHub) Jobs(ctx context.Context, pr PullRequest) (jobs []Job, err error) {
	options := &github.ListCheckRunsOptions{Filter: new("latest"), ListOptions: gitHubPage}
	runs, err := collect(g.api.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, pr.HeadCommit, options))
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		output := run.GetOutput()
		job := Job{
			Name: run.GetName(), URL: run.GetHTMLURL(), State: ciState(run.GetConclusion()),
			Detail: cmp.Or(strings.TrimSpace(output.GetTitle()+"\n"+output.GetSummary()+"\n"+output.GetText()), run.GetConclusion()),
		}
		if run.GetApp().GetSlug() == "github-actions" {
			job.writeLog = g.logWriter(run.GetID()) // a job has the id of its check run
		}
		jobs = append(jobs, job)
	}
	statuses, err := collect(g.api.Repositories.ListCombinedStatusIter(ctx, g.owner, g.name, pr.HeadCommit, new(gitHubPage)))
	for _, status := range statuses {
		jobs = append(jobs, Job{Name: status.GetContext(), URL: status.GetTargetURL(), State: ciState(status.GetState()), Detail: status.GetDescription()})
	}
	return jobs, err
}

func (g *gitHub) logWriter(job int64) func(context.Context, io.Writer) error {
	return func(ctx context.Context, w io.Writer) error {
		request, err := g.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", g.owner, g.name, job), nil)
		if err == nil {
			_, err = g.api.Do(request, w)
		}
		return err
	}
}
