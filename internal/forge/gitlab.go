package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// gitLab is the Forge for gitlab.com and self-managed GitLab.
type gitLab struct {
	api    gitLabAPI
	server string
	path   string
}

const (
	gitLabDraftPrefix = "Draft: "
	gitLabDeveloper   = 30 // the lowest access level that may push
)

type gitLabUser struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
}

func (u gitLabUser) user() User { return User{ID: u.ID, Login: u.Username} }

type gitLabProject struct {
	ID            int64  `json:"id"`
	DefaultBranch string `json:"default_branch"`
}

type gitLabIssue struct {
	Title       string     `json:"title"`
	Description string     `json:"description"`
	State       string     `json:"state"`
	WebURL      string     `json:"web_url"`
	Author      gitLabUser `json:"author"`
}

type gitLabMergeRequest struct {
	IID                 int             `json:"iid"`
	Title               string          `json:"title"`
	Description         string          `json:"description"`
	State               string          `json:"state"`
	WebURL              string          `json:"web_url"`
	Draft               bool            `json:"draft"`
	SHA                 string          `json:"sha"`
	SourceProjectID     int64           `json:"source_project_id"`
	TargetBranch        string          `json:"target_branch"`
	HasConflicts        bool            `json:"has_conflicts"`
	DetailedMergeStatus string          `json:"detailed_merge_status"`
	HeadPipeline        *gitLabPipeline `json:"head_pipeline"`
}

// gitLabContent is the body of a request that creates or updates a merge request.
type gitLabContent struct {
	Title           string `json:"title"`
	Description     string `json:"description"`
	TargetBranch    string `json:"target_branch"`
	SourceBranch    string `json:"source_branch,omitempty"`
	TargetProjectID int64  `json:"target_project_id,omitempty"`
}

func newGitLab(t *transport, path string) (Forge, error) {
	return &gitLab{api: gitLabAPI{client: t.client(), root: t.api.String() + "/api/v4"}, server: t.api.String(), path: path}, nil
}

// route gives an API route under that of the project.
func (g *gitLab) route(format string, args ...any) string {
	return gitLabProjectRoute(g.path) + "/" + fmt.Sprintf(format, args...)
}

func (g *gitLab) project(ctx context.Context, path string) (gitLabProject, error) {
	return gitLabGet[gitLabProject](ctx, g.api, gitLabProjectRoute(path), nil)
}

func (g *gitLab) DefaultBranch(ctx context.Context) (string, error) {
	project, err := g.project(ctx, g.path)
	return project.DefaultBranch, err
}

func (g *gitLab) Login(ctx context.Context) (string, error) {
	user, err := gitLabGet[gitLabUser](ctx, g.api, "user", nil)
	return user.Username, err
}

// Access counts membership of the project's groups too.
func (g *gitLab) Access(ctx context.Context, user User) (Access, error) {
	type membership struct {
		State       string `json:"state"`
		AccessLevel int    `json:"access_level"`
	}
	member, err := gitLabGet[membership](ctx, g.api, g.route("members/all/%d", user.ID), nil)
	return accessIf(member.State == "active" && member.AccessLevel >= gitLabDeveloper), err
}

func (g *gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	issue, err := gitLabGet[gitLabIssue](ctx, g.api, g.route("issues/%d", number), nil)
	if err != nil {
		return Issue{}, err
	}
	notes, err := gitLabList[gitLabNote](ctx, g.api, g.route("issues/%d/notes", number), url.Values{"sort": {"asc"}})
	return Issue{
		URL: issue.WebURL, Title: issue.Title, Body: issue.Description, Closed: issue.State == "closed",
		Author: issue.Author.user(), Comments: gitLabComments(notes, issue.WebURL, ""),
	}, err
}

func (g *gitLab) FindPullRequest(ctx context.Context, head Head) (int, error) {
	source, err := g.project(ctx, cmp.Or(head.Fork, g.path))
	if err != nil {
		return 0, err
	}
	requests, err := gitLabList[gitLabMergeRequest](ctx, g.api, g.route("merge_requests"), url.Values{"state": {"opened"}, "source_branch": {head.Branch}})
	for _, mr := range requests {
		if mr.SourceProjectID == source.ID {
			return mr.IID, nil
		}
	}
	return 0, err
}

func (g *gitLab) mergeRequest(ctx context.Context, number int) (gitLabMergeRequest, error) {
	return gitLabGet[gitLabMergeRequest](ctx, g.api, g.route("merge_requests/%d", number), nil)
}

func (g *gitLab) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return gitLabPullRequest(g.mergeRequest(ctx, number))
}

// CreatePullRequest posts to the project that holds the branch, and names the target by its id.
func (g *gitLab) CreatePullRequest(ctx context.Context, content Content) (PullRequest, error) {
	target, err := g.project(ctx, g.path)
	if err != nil {
		return PullRequest{}, err
	}
	return g.write(ctx, http.MethodPost, gitLabProjectRoute(cmp.Or(content.Head.Fork, g.path))+"/merge_requests", gitLabContent{
		Title: content.markedTitle(gitLabDraftPrefix), Description: content.Body,
		SourceBranch: content.Head.Branch, TargetBranch: content.Base, TargetProjectID: target.ID,
	})
}

func (g *gitLab) UpdatePullRequest(ctx context.Context, number int, content Content) (PullRequest, error) {
	return g.write(ctx, http.MethodPut, g.route("merge_requests/%d", number), gitLabContent{
		Title: content.markedTitle(gitLabDraftPrefix), Description: content.Body, TargetBranch: content.Base,
	})
}

func (g *gitLab) write(ctx context.Context, method, route string, content gitLabContent) (PullRequest, error) {
	mr, _, err := gitLabCall[gitLabMergeRequest](ctx, g.api, method, route, nil, content)
	return gitLabPullRequest(mr, err)
}

func gitLabPullRequest(mr gitLabMergeRequest, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, err
	}
	result := PullRequest{
		Number: mr.IID, URL: mr.WebURL, Title: mr.Title, Body: mr.Description, Draft: mr.Draft,
		State: stateOf(mr.State == "merged", mr.State == "closed"), HeadCommit: mr.SHA, Base: mr.TargetBranch,
	}
	switch status := mr.DetailedMergeStatus; {
	case status == "checking" || status == "unchecked" || status == "preparing":
		result.Mergeability = MergeabilityUnknown
	case mr.HasConflicts || status == "conflict":
		result.Mergeability = Conflicting
	default:
		result.Mergeability = Mergeable
	}
	return result, nil
}
