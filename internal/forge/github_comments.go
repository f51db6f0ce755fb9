package forge

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/google/go-github/v93/github"
)

func (g *gitHub) Comments(ctx context.Context, number int) ([]Comment, error) {
	general, err := g.generalComments(ctx, number)
	if err != nil {
		return nil, err
	}
	inline, err := g.inlineComments(ctx, number)
	if err != nil {
		return nil, err
	}
	reviews, err := g.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	comments := slices.Concat(general, inline, reviews)
	if len(inline)+len(reviews) == 0 {
		return comments, nil
	}
	return comments, g.markReviewers(ctx, number, comments)
}

func (g *gitHub) generalComments(ctx context.Context, number int) (comments []Comment, err error) {
	listed, err := collect(g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: gitHubPage}))
	for _, c := range listed {
		comments = append(comments, Comment{
			ID: commentID("comment", c.GetID()), Kind: General, Author: gitHubUser(c.GetUser()),
			URL: c.GetHTMLURL(), Body: c.GetBody(), Created: c.GetCreatedAt().Time,
		})
	}
	return comments, err
}

func (g *gitHub) inlineComments(ctx context.Context, number int) (comments []Comment, err error) {
	listed, err := collect(g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, &github.PullRequestListCommentsOptions{ListOptions: gitHubPage}))
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	resolved, err := g.resolvedThreads(ctx, number)
	for _, c := range listed {
		// A reply always names the first comment of its thread.
		thread := strconv.FormatInt(cmp.Or(c.GetInReplyTo(), c.GetID()), 10)
		if !resolved[thread] {
			comments = append(comments, Comment{
				ID: commentID("inline", c.GetID()), Kind: Inline, Author: gitHubUser(c.GetUser()),
				URL: c.GetHTMLURL(), Body: c.GetBody(), Created: c.GetCreatedAt().Time, Thread: thread,
				Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()), OldSide: c.GetSide() == "LEFT",
			})
		}
	}
	return comments, err
}

func (g *gitHub) reviews(ctx context.Context, number int) ([]Comment, error) {
	listed, err := collect(g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(gitHubPage)))
	var reviews []review
	for _, r := range listed {
		kind, counts := map[string]CommentKind{"CHANGES_REQUESTED": ChangesRequested, "COMMENTED": General, "APPROVED": General}[r.GetState()]
		if counts {
			reviews = append(reviews, review{approves: r.GetState() == "APPROVED", Comment: Comment{
				ID: commentID("review", r.GetID()), Kind: kind, Author: gitHubUser(r.GetUser()),
				URL: r.GetHTMLURL(), Body: r.GetBody(), Created: r.GetSubmittedAt().Time,
			}})
		}
	}
	return activeReviews(reviews), err
}

// resolvedThreads names each resolved thread by its first comment. Only GraphQL knows them.
func (g *gitHub) resolvedThreads(ctx context.Context, number int) (map[string]bool, error) {
	type thread struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct{ FullDatabaseID string }
		}
	}
	threads, err := queryList[thread](ctx, g, number, "reviewThreads", "isResolved comments(first: 1) { nodes { fullDatabaseId } }")
	resolved := map[string]bool{}
	for _, t := range threads {
		for _, first := range t.Comments.Nodes {
			resolved[first.FullDatabaseID] = t.IsResolved
		}
	}
	return resolved, err
}

// markReviewers notes which reviewers can push. GitHub tells that to anyone, whereas Access
// gets no answer for someone who contributes from a fork.
func (g *gitHub) markReviewers(ctx context.Context, number int, comments []Comment) error {
	type reviewer struct {
		AuthorCanPushToRepository bool
		Author                    struct {
			Login string
			Type  string `json:"__typename"`
		}
	}
	reviewers, err := queryList[reviewer](ctx, g, number, "reviews", "authorCanPushToRepository author { __typename login }")
	for _, r := range reviewers {
		// GraphQL leaves "[bot]" off an app's login, which a person could then have too.
		if !r.AuthorCanPushToRepository || r.Author.Type != "User" {
			continue
		}
		for _, author := range authors(comments) {
			if sameLogin(author.Login, r.Author.Login) {
				author.Access = WriteAccess
			}
		}
	}
	return err
}

func (g *gitHub) Reply(ctx context.Context, number int, to Comment, body string) (err error) {
	if first, parseErr := strconv.ParseInt(to.Thread, 10, 64); parseErr == nil {
		_, _, err = g.api.PullRequests.CreateCommentInReplyTo(ctx, g.owner, g.name, number, body, first)
	} else {
		_, _, err = g.api.Issues.CreateComment(ctx, g.owner, g.name, number, github.IssueCommentRequest{Body: body})
	}
	return err
}
