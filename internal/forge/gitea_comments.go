package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
)

func (g *gitea) Comments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := g.generalComments(ctx, number)
	if err != nil {
		return nil, err
	}
	listed, err := g.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var reviews []review
	for _, r := range listed {
		kind, submitted := map[sdk.ReviewStateType]CommentKind{
			sdk.ReviewStateRequestChanges: ChangesRequested, sdk.ReviewStateComment: General, sdk.ReviewStateApproved: General,
		}[r.State]
		if !submitted {
			continue
		}
		if !r.Dismissed {
			reviews = append(reviews, review{approves: r.State == sdk.ReviewStateApproved, Comment: Comment{
				ID: commentID("review", r.ID), Kind: kind, Author: giteaUser(r.Reviewer), URL: r.HTMLURL, Body: r.Body, Created: r.Submitted,
			}})
		}
		if r.CodeCommentsCount > 0 {
			inline, err := g.inlineComments(ctx, number, r.ID)
			if err != nil {
				return nil, err
			}
			comments = append(comments, inline...)
		}
	}
	return append(comments, activeReviews(reviews)...), nil
}

func (g *gitea) generalComments(ctx context.Context, number int) (comments []Comment, err error) {
	listed, err := giteaList(func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	for _, c := range listed {
		author := giteaUser(c.Poster)
		if c.OriginalAuthor != "" {
			author = User{Login: c.OriginalAuthor, Access: NoWriteAccess} // it was imported from another forge
		}
		comments = append(comments, Comment{ID: commentID("comment", c.ID), Kind: General, Author: author, URL: c.HTMLURL, Body: c.Body, Created: c.Created})
	}
	return comments, err
}

func (g *gitea) reviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	return giteaList(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.api(ctx).ListPullReviews(g.owner, g.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
}

// inlineComments reads one review. A thread is the comments on one line, and Gitea marks only
// the first of them as resolved.
func (g *gitea) inlineComments(ctx context.Context, number int, reviewID int64) (comments []Comment, err error) {
	listed, _, err := g.api(ctx).ListPullReviewComments(g.owner, g.name, int64(number), reviewID)
	slices.SortFunc(listed, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	resolved := map[string]bool{}
	for _, c := range listed {
		thread := fmt.Sprintf("%s:%d:%d", c.Path, c.OldLineNum, c.LineNum)
		resolved[thread] = resolved[thread] || c.Resolver != nil
		if !resolved[thread] {
			comments = append(comments, Comment{
				ID: commentID("comment", c.ID), Kind: Inline, Author: giteaUser(c.Reviewer), URL: c.HTMLURL, Body: c.Body, Created: c.Created,
				Thread: thread, Path: c.Path, Line: int(cmp.Or(c.LineNum, c.OldLineNum)), OldSide: c.LineNum == 0,
			})
		}
	}
	return comments, err
}

// Reply answers an inline comment with a review on the same line, the one way that every version
// has. That would also submit a review that the user is still writing, so then it posts a
// general comment.
func (g *gitea) Reply(ctx context.Context, number int, to Comment, body string) error {
	if to.Kind == Inline {
		reviews, err := g.reviews(ctx, number)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(reviews, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending }) {
			return g.replyOnLine(ctx, number, to, body)
		}
	}
	_, _, err := g.api(ctx).CreateIssueComment(g.owner, g.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	return err
}

func (g *gitea) replyOnLine(ctx context.Context, number int, to Comment, body string) error {
	comment := sdk.CreatePullReviewComment{Path: to.Path, Body: body, NewLineNum: int64(to.Line)}
	if to.OldSide {
		comment.NewLineNum, comment.OldLineNum = 0, int64(to.Line)
	}
	_, _, err := g.api(ctx).CreatePullReview(g.owner, g.name, int64(number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, Comments: []sdk.CreatePullReviewComment{comment},
	})
	return err
}
