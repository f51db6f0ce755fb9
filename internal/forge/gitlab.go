package forge

import (
	"cmp"
	"context"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

// gitLab is the Forge for gitlab.com and self-managed GitLab.
type gitLab struct {
	api    *gitlab.Client
	server string
	path   string
}

const gitLabDraftPrefix = "Draft: "

var gitLabPage = gitlab.ListOptions{PerPage: 100}

func newGitLab(t *transport, path string) (Forge, error) {
	api, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{}, gitlab.WithBaseURL(t.api.String()+"/api/v4"),
		gitlab.WithHTTPClient(t.client()), gitlab.WithoutRetries(), gitlab.WithCustomLimiter(noLimiter{}))
	return &gitLab{api: api, server: t.api.String(), path: path}, err
}

// noLimiter leaves all waiting to the transport.
type noLimiter struct{}

func (noLimiter) Wait(context.Context) error { return nil }

// gitLabList reads every page of a list.
func gitLabList[T any](ctx context.Context, list func(...gitlab.RequestOptionFunc) ([]T, *gitlab.Response, error)) ([]T, error) {
	return gitlab.ScanAndCollect(func(page gitlab.PaginationOptionFunc) ([]T, *gitlab.Response, error) {
		return list(gitlab.WithContext(ctx), page)
	})
}

func (g *gitLab) project(ctx context.Context, path string) (*gitlab.Project, error) {
	project, _, err := g.api.Projects.GetProject(path, nil, gitlab.WithContext(ctx))
	return cmp.Or(project, &gitlab.Project{}), err
}

func (g *gitLab) DefaultBranch(ctx context.Context) (string, error) {
	project, err := g.project(ctx, g.path)
	return project.DefaultBranch, err
}

func (g *gitLab) Login(ctx context.Context) (string, error) {
	user, _, err := g.api.Users.CurrentUser(gitlab.WithContext(ctx))
	return cmp.Or(user, &gitlab.User{}).Username, err
}

// Access counts membership of the project's groups too.
func (g *gitLab) Access(ctx context.Context, user User) (Access, error) {
	member, _, err := g.api.ProjectMembers.GetInheritedProjectMember(g.path, user.ID, gitlab.WithContext(ctx))
	return accessIf(member != nil && member.State == "active" && member.AccessLevel >= gitlab.DeveloperPermissions), err
}

func (g *gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.GetIssue(g.path, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, err
	}
	result := Issue{URL: issue.WebURL, Title: issue.Title, Body: issue.Description, Closed: issue.State == "closed"}
	if issue.Author != nil {
		result.Author = User{ID: issue.Author.ID, Login: issue.Author.Username}
	}
	notes, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		return g.api.Notes.ListIssueNotes(g.path, int64(number), &gitlab.ListIssueNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}, options...)
	})
	result.Comments = gitLabComments(notes, issue.WebURL, "")
	return result, err
}

func (g *gitLab) FindPullRequest(ctx context.Context, head Head) (int, error) {
	source, err := g.project(ctx, cmp.Or(head.Fork, g.path))
	if err != nil {
		return 0, err
	}
	filter := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitLabPage, State: new("opened"), SourceBranch: &head.Branch}
	requests, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return g.api.MergeRequests.ListProjectMergeRequests(g.path, filter, options...)
	})
	for _, mr := range requests {
		if mr.SourceProjectID == source.ID {
			return int(mr.IID), nil
		}
	}
	return 0, err
}

func (g *gitLab) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return gitLabPullRequest(g.api.MergeRequests.GetMergeRequest(g.path, int64(number), nil, gitlab.WithContext(ctx)))
}

// CreatePullRequest posts to the project that holds the branch, and names the target by its id.
func (g *gitLab) CreatePullRequest(ctx context.Context, content Content) (PullRequest, error) {
	target, err := g.project(ctx, g.path)
	if err != nil {
		return PullRequest{}, err
	}
	return gitLabPullRequest(g.api.MergeRequests.CreateMergeRequest(cmp.Or(content.Head.Fork, g.path), &gitlab.CreateMergeRequestOptions{
		Title: new(content.markedTitle(gitLabDraftPrefix)), Description: &content.Body,
		SourceBranch: &content.Head.Branch, TargetBranch: &content.Base, TargetProjectID: &target.ID,
	}, gitlab.WithContext(ctx)))
}

func (g *gitLab) UpdatePullRequest(ctx context.Context, number int, content Content) (PullRequest, error) {
	return gitLabPullRequest(g.api.MergeRequests.UpdateMergeRequest(g.path, int64(number), &gitlab.UpdateMergeRequestOptions{
		Title: new(content.markedTitle(gitLabDraftPrefix)), Description: &content.Body, TargetBranch: &content.Base,
	}, gitlab.WithContext(ctx)))
}

func gitLabPullRequest(mr *gitlab.MergeRequest, _ *gitlab.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, err
	}
	result := PullRequest{
		Number: int(mr.IID), URL: mr.WebURL, Title: mr.Title, Body: mr.Description, Draft: mr.Draft,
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
