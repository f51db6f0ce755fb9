package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// gitea is the Forge for Gitea and Forgejo.
type gitea struct {
	http        *http.Client
	server      string
	owner, name string
}

// giteaDraftPrefix is the first of the prefixes that a server accepts by default.
const giteaDraftPrefix = "WIP: "

func newGitea(t *transport, path string) (Forge, error) {
	owner, name := splitRepoPath(path)
	return &gitea{http: t.client(), server: t.api.String(), owner: owner, name: name}, nil
}

// api makes a client for one call, because the library keeps the context in its client.
func (g *gitea) api(ctx context.Context) *sdk.Client {
	// Only the check of the server's version can fail. It is off, as Forgejo has other numbers.
	client, _ := sdk.NewClient(g.server, sdk.SetHTTPClient(g.http), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return client
}

// giteaList reads every page of a list. A server may cap the size of a page, and some lists have
// a total but no link to the next page.
func giteaList[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) (items []T, err error) {
	for page := 1; ; page++ {
		got, response, err := list(sdk.ListOptions{Page: page, PageSize: 50})
		if err != nil {
			return nil, err
		}
		items = append(items, got...)
		total, _ := strconv.Atoi(response.Header.Get("X-Total-Count"))
		if response.NextPage == 0 && (len(got) == 0 || len(items) >= total) {
			return items, nil
		}
	}
}

func giteaUser(user *sdk.User) User {
	if user == nil || user.ID <= 0 { // these ids belong to deleted accounts and to Gitea Actions
		return User{Login: cmp.Or(user, &sdk.User{}).UserName, Access: NoWriteAccess}
	}
	return User{ID: user.ID, Login: user.UserName}
}

func (g *gitea) DefaultBranch(ctx context.Context) (string, error) {
	repo, _, err := g.api(ctx).GetRepo(g.owner, g.name)
	return cmp.Or(repo, &sdk.Repository{}).DefaultBranch, err
}

func (g *gitea) Login(ctx context.Context) (string, error) {
	user, _, err := g.api(ctx).GetMyUserInfo()
	return giteaUser(user).Login, err
}

func allowsPush(mode string) bool { return mode == "write" || mode == "admin" || mode == "owner" }

// Access also looks at assignees and teams. Gitea tells a collaborator's permission only to the repository's
// administrators, and its answer overlooks a team that may write code but not everything else.
func (g *gitea) Access(ctx context.Context, user User) (Access, error) {
	api := g.api(ctx)
	direct, _, err := api.CollaboratorPermission(g.owner, g.name, user.Login)
	if err != nil && !errors.Is(err, ErrForbidden) {
		return AccessUnknown, err
	}
	if direct != nil && allowsPush(string(direct.Permission)) {
		return WriteAccess, nil
	}
	// Those who can be assigned are the writers, and the members of teams that can only read.
	assignees, _, err := api.GetAssignees(g.owner, g.name)
	if err != nil || !slices.ContainsFunc(assignees, func(u *sdk.User) bool { return u.ID == user.ID }) {
		return NoWriteAccess, err
	}
	teams, _, err := api.GetRepoTeams(g.owner, g.name)
	if errors.Is(err, ErrRejected) && strings.Contains(err.Error(), "not owned by an organization") {
		return accessIf(direct == nil), nil
	}
	if err != nil {
		return AccessUnknown, err
	}
	access, err := g.teamAccess(ctx, teams, user)
	if access == NoWriteAccess && direct == nil {
		return AccessUnknown, err // the user may be a collaborator outside any team
	}
	return access, err
}

// teamAccess looks for the user in the teams that can push. A team's members may be hidden.
func (g *gitea) teamAccess(ctx context.Context, teams []*sdk.Team, user User) (Access, error) {
	access := NoWriteAccess
	for _, team := range teams {
		if !allowsPush(cmp.Or(team.UnitsMap["repo.code"], string(team.Permission))) {
			continue
		}
		switch _, _, err := g.api(ctx).GetTeamMember(team.ID, user.Login); {
		case err == nil:
			return WriteAccess, nil
		case errors.Is(err, ErrForbidden):
			access = AccessUnknown
		case !errors.Is(err, ErrNotFound):
			return AccessUnknown, err
		}
	}
	return access, nil
}

func (g *gitea) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return Issue{}, err
	}
	if issue.PullRequest != nil {
		return Issue{}, notAnIssue(number)
	}
	comments, err := g.generalComments(ctx, number)
	return Issue{
		URL: issue.HTMLURL, Title: issue.Title, Body: issue.Body, Closed: issue.State == sdk.StateClosed,
		Author: giteaUser(issue.Poster), Comments: comments,
	}, err
}

// FindPullRequest reads all open pull requests, since the list has no filter for the head.
func (g *gitea) FindPullRequest(ctx context.Context, head Head) (int, error) {
	pulls, err := giteaList(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
	for _, pr := range pulls {
		if pr.Head == nil || pr.Base == nil || pr.Head.Repository == nil || pr.Head.Ref != head.Branch {
			continue
		}
		if head.Fork == "" && pr.Head.RepoID == pr.Base.RepoID || strings.EqualFold(pr.Head.Repository.FullName, head.Fork) {
			return int(pr.Index), nil
		}
	}
	return 0, err
}

func (g *gitea) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return giteaPullRequest(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

func (g *gitea) CreatePullRequest(ctx context.Context, content Content) (PullRequest, error) {
	return giteaPullRequest(g.api(ctx).CreatePullRequest(g.owner, g.name, sdk.CreatePullRequestOption{
		Head: content.Head.qualified(), Base: content.Base, Title: content.markedTitle(giteaDraftPrefix), Body: content.Body,
	}))
}

func (g *gitea) UpdatePullRequest(ctx context.Context, number int, content Content) (PullRequest, error) {
	return giteaPullRequest(g.api(ctx).EditPullRequest(g.owner, g.name, int64(number), sdk.EditPullRequestOption{
		Base: content.Base, Title: content.markedTitle(giteaDraftPrefix), Body: &content.Body,
	}))
}

func giteaPullRequest(pr *sdk.PullRequest, _ *sdk.Response, err error) (PullRequest, error) {
	if err != nil {
		return PullRequest{}, err
	}
	head, base := cmp.Or(pr.Head, &sdk.PRBranchInfo{}), cmp.Or(pr.Base, &sdk.PRBranchInfo{})
	result := PullRequest{
		Number: int(pr.Index), URL: pr.HTMLURL, Title: pr.Title, Body: pr.Body, Draft: pr.Draft,
		State: stateOf(pr.HasMerged, pr.State == sdk.StateClosed), HeadCommit: head.Sha, Base: base.Ref,
	}
	// Gitea has one flag, which is also off for a draft and while it checks. A branch that
	// contains its base cannot conflict with it.
	if pr.Mergeable || base.Sha != "" && pr.MergeBase == base.Sha {
		result.Mergeability = Mergeable
	} else if !pr.Draft {
		result.Mergeability = Conflicting
	}
	return result, nil
}
