package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

func (g *gitLab) Comments(ctx context.Context, number int) (comments []Comment, err error) {
	discussions, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.Discussion, *gitlab.Response, error) {
		return g.api.Discussions.ListMergeRequestDiscussions(g.path, int64(number), &gitlab.ListMergeRequestDiscussionsOptions{ListOptions: gitLabPage}, options...)
	})
	if err != nil {
		return nil, err
	}
	page := fmt.Sprintf("%s/%s/-/merge_requests/%d", g.server, g.path, number)
	for _, d := range discussions {
		if isResolved(d) {
			continue
		}
		thread := d.ID
		if d.IndividualNote {
			thread = "" // a reply would make it a thread, which someone must resolve before merging
		}
		comments = append(comments, gitLabComments(d.Notes, page, thread)...)
	}
	reviewers, err := gitLabList(ctx, func(options ...gitlab.RequestOptionFunc) ([]*gitlab.MergeRequestReviewer, *gitlab.Response, error) {
		return g.api.MergeRequests.GetMergeRequestReviewers(g.path, int64(number), options...)
	})
	for _, r := range reviewers {
		// GitLab keeps only the state. What the reviewer wrote is among the notes.
		if r.State == "requested_changes" && r.User != nil {
			comments = append(comments, Comment{
				ID: commentID("reviewer", r.User.ID), Kind: ChangesRequested, Author: User{ID: r.User.ID, Login: r.User.Username},
				URL: page, Created: *cmp.Or(r.CreatedAt, &time.Time{}),
			})
		}
	}
	return comments, err
}

func isResolved(d *gitlab.Discussion) bool {
	return slices.ContainsFunc(d.Notes, func(n *gitlab.Note) bool { return n.Resolved }) &&
		!slices.ContainsFunc(d.Notes, func(n *gitlab.Note) bool { return n.Resolvable && !n.Resolved })
}

// gitLabComments leaves out GitLab's own notes, and internal ones, which a public reply or pull
// request could give away.
func gitLabComments(notes []*gitlab.Note, page, thread string) (comments []Comment) {
	for _, note := range notes {
		if note.System || note.Internal {
			continue
		}
		comment := Comment{
			ID: commentID("note", note.ID), Kind: General, Author: User{ID: note.Author.ID, Login: note.Author.Username},
			URL: fmt.Sprintf("%s#note_%d", page, note.ID), Body: note.Body, Created: *cmp.Or(note.CreatedAt, &time.Time{}), Thread: thread,
		}
		if at := note.Position; at != nil {
			comment.Kind, comment.Path = Inline, cmp.Or(at.NewPath, at.OldPath)
			comment.Line, comment.OldSide = int(cmp.Or(at.NewLine, at.OldLine)), at.NewLine == 0 && at.OldLine != 0
		}
		comments = append(comments, comment)
	}
	return comments
}

func (g *gitLab) Reply(ctx context.Context, number int, to Comment, body string) (err error) {
	if to.Thread == "" {
		_, _, err = g.api.Notes.CreateMergeRequestNote(g.path, int64(number), &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	} else {
		note := &gitlab.AddMergeRequestDiscussionNoteOptions{Body: &body}
		_, _, err = g.api.Discussions.AddMergeRequestDiscussionNote(g.path, int64(number), to.Thread, note, gitlab.WithContext(ctx))
	}
	return err
}
