package forge

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/problem"
)

var issuePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:#|(https?://[^?#]+?)(?:/-)?/(?:issues|work_items)/)([1-9]\d{0,8})/?(?:[?#].*)?$`)
})

// IsIssue tells whether ref has the form of an issue's URL or of #N.
func IsIssue(ref string) bool { return issuePattern().MatchString(ref) }

// LocateIssue finds the issue that a URL names, or that #N names in the repository at remoteURL.
func LocateIssue(ctx context.Context, ref, remoteURL string) (IssueID, error) {
	parts := issuePattern().FindStringSubmatch(ref)
	if parts == nil {
		return IssueID{}, problem.New(problem.Usage, "an issue is named by its URL or as #N").Then("belay run --from '#42'")
	}
	if parts[1] != "" {
		remoteURL = parts[1]
	}
	number, _ := strconv.Atoi(parts[2]) // the pattern admits only small numbers
	repo, err := Locate(ctx, remoteURL)
	return IssueID{Repo: repo, Number: number}, err
}

// Issue reads an issue, with only the comments of people who have write access. The issue's own
// author may be anyone.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	issue, err := c.forge.Issue(ctx, number)
	if err == nil {
		err = c.fillAccess(ctx, append(authors(issue.Comments), &issue.Author))
	}
	if err != nil {
		return Issue{}, c.cleanError(ctx, err)
	}
	issue.IssueID = IssueID{Repo: c.repo, Number: number}
	issue.Comments = slices.DeleteFunc(issue.Comments, func(comment Comment) bool { return comment.Author.Access != WriteAccess })
	issue.Title, issue.Body = c.transport.hideTokens(issue.Title), c.transport.hideTokens(issue.Body)
	c.hideTokensIn(issue.Comments)
	return issue, nil
}

func notAnIssue(number int) error {
	return problem.New(problem.Usage, "#%d is a pull request, not an issue", number).Then("belay run --from ISSUE_URL")
}

// ClosingLine is the line by which a pull request in repo closes the issue when it is merged
// into the default branch. An issue on another server can only be linked.
func (id IssueID) ClosingLine(repo Repo) string {
	switch {
	case id.Repo.Server != repo.Server:
		return fmt.Sprintf("For %s/issues/%d", id.Repo.URL(), id.Number)
	case strings.EqualFold(id.Repo.Path, repo.Path):
		return fmt.Sprintf("Closes #%d", id.Number)
	}
	return fmt.Sprintf("Closes %s#%d", id.Repo.Path, id.Number)
}
