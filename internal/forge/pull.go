package forge

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/forge/inert"
)

// maxTitle leaves room for a draft's prefix within the 255 characters that all forges accept.
const maxTitle = 240

// fit shortens a body or a comment to what the forge accepts. The limits are in characters,
// so counting bytes stays within them. Gitea's is that of its smallest database column.
func (c *Client) fit(body string) string {
	limit := 65_535
	if c.repo.Kind == GitLab {
		limit = 1_000_000
	}
	return inert.Fit(body, limit, "…\n\nThe rest is too long for "+string(c.repo.Kind)+".")
}

// FindPullRequest gives the open pull request of a branch, if it has one.
func (c *Client) FindPullRequest(ctx context.Context, head Head) (pr PullRequest, found bool, err error) {
	number, err := c.forge.FindPullRequest(ctx, c.normalHead(head))
	if err != nil || number == 0 {
		return PullRequest{}, false, c.cleanError(ctx, err)
	}
	pr, err = c.PullRequest(ctx, number)
	return pr, err == nil, err
}

// PullRequest reads a pull request's present state.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	pr, err := c.forge.PullRequest(ctx, number)
	return pr, c.cleanError(ctx, err)
}

// Publish updates the open pull request of a pushed branch, or opens one, so it is safe to
// repeat after any error. An empty Base means the default branch for a new pull request, and no
// change for an existing one. Draft counts only for a new one, since a person may have changed it.
func (c *Client) Publish(ctx context.Context, content Content) (pr PullRequest, created bool, err error) {
	content = c.makeInert(content)
	existing, found, err := c.FindPullRequest(ctx, content.Head)
	if err != nil {
		return PullRequest{}, false, err
	}
	if found {
		content.Base, content.Draft = cmp.Or(content.Base, existing.Base), existing.Draft
		if content.KeepTitle {
			content.Title, content.Draft = existing.Title, false // the title has a draft's prefix already
		}
		pr, err = c.forge.UpdatePullRequest(ctx, existing.Number, content)
		return pr, false, c.cleanError(ctx, err)
	}
	if content.Base == "" {
		if content.Base, err = c.DefaultBranch(ctx); err != nil {
			return PullRequest{}, false, err
		}
	}
	pr, err = c.forge.CreatePullRequest(ctx, content)
	return pr, err == nil, c.cleanError(ctx, err)
}

func (c *Client) makeInert(content Content) Content {
	content.Head = c.normalHead(content.Head)
	content.Title = inert.Fit(inert.Title(cmp.Or(strings.TrimSpace(content.Title), content.Head.Branch)), maxTitle, "…")
	content.Body = inert.Markdown(content.Body)
	if content.Closes != nil {
		// The line comes first, where neither an open code block nor a cut can affect it.
		content.Body = content.Closes.ClosingLine(c.repo) + "\n\n" + content.Body
	}
	content.Body = c.fit(content.Body)
	return content
}

// normalHead lets a caller name the repository itself as the fork.
func (c *Client) normalHead(head Head) Head {
	if strings.EqualFold(head.Fork, c.repo.Path) {
		head.Fork = ""
	}
	return head
}

// qualified is a branch as GitHub and Gitea name it: owner:branch if it is in a fork.
func (h Head) qualified() string {
	if h.Fork == "" {
		return h.Branch
	}
	owner, _ := splitRepoPath(h.Fork)
	return owner + ":" + h.Branch
}

// markedTitle is for the forges that tell a draft by a prefix of its title.
func (c Content) markedTitle(draftPrefix string) string {
	if c.Draft {
		return draftPrefix + c.Title
	}
	return c.Title
}

func stateOf(merged, closed bool) State {
	switch {
	case merged:
		return StateMerged
	case closed:
		return StateClosed
	}
	return StateOpen
}
