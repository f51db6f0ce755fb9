package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

type gitLabNote struct {
	ID         int64      `json:"id"`
	Body       string     `json:"body"`
	Author     gitLabUser `json:"author"`
	CreatedAt  time.Time  `json:"created_at"`
	System     bool       `json:"system"`
	Internal   bool       `json:"internal"`
	Resolvable bool       `json:"resolvable"`
	Resolved   bool       `json:"resolved"`
	Position   *struct {
		NewPath string `json:"new_path"`
		OldPath string `json:"old_path"`
		NewLine int    `json:"new_line"`
		OldLine int    `json:"old_line"`
	} `json:"position"`
}

type gitLabDiscussion struct {
	ID             string       `json:"id"`
	IndividualNote bool         `json:"individual_note"`
	Notes          []gitLabNote `json:"notes"`
}

type gitLabReviewer struct {
	User      *gitLabUser `json:"user"`
	State     string      `json:"state"`
	CreatedAt time.Time   `json:"created_at"`
}

func (g *gitLab) Comments(ctx context.Context, number int) (comments []Comment, err error) {
	discussions, err := gitLabList[gitLabDiscussion](ctx, g.api, g.route("merge_requests/%d/discussions", number), nil)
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
	reviewers, err := gitLabList[gitLabReviewer](ctx, g.api, g.route("merge_requests/%d/reviewers", number), nil)
	for _, r := range reviewers {
		// GitLab keeps only the state. What the reviewer wrote is among the notes.
		if r.State == "requested_changes" && r.User != nil {
			comments = append(comments, Comment{
				ID: commentID("reviewer", r.User.ID), Kind: ChangesRequested, Author: r.User.user(), URL: page, Created: r.CreatedAt,
			})
		}
	}
	return comments, err
}

func isResolved(d gitLabDiscussion) bool {
	return slices.ContainsFunc(d.Notes, func(n gitLabNote) bool { return n.Resolved }) &&
		!slices.ContainsFunc(d.Notes, func(n gitLabNote) bool { return n.Resolvable && !n.Resolved })
}

// gitLabComments leaves out GitLab's own notes, and internal ones, which a public reply or pull
// request could give away.
func gitLabComments(notes []gitLabNote, page, thread string) (comments []Comment) {
	for _, note := range notes {
		if note.System || note.Internal {
			continue
		}
		comment := Comment{
			ID: commentID("note", note.ID), Kind: General, Author: note.Author.user(),
			URL: fmt.Sprintf("%s#note_%d", page, note.ID), Body: note.Body, Created: note.CreatedAt, Thread: thread,
		}
		if at := note.Position; at != nil {
			comment.Kind, comment.Path = Inline, cmp.Or(at.NewPath, at.OldPath)
			comment.Line, comment.OldSide = cmp.Or(at.NewLine, at.OldLine), at.NewLine == 0 && at.OldLine != 0
		}
		comments = append(comments, comment)
	}
	return comments
}

func (g *gitLab) Reply(ctx context.Context, number int, to Comment, body string) error {
	route := g.route("merge_requests/%d/notes", number)
	if to.Thread != "" {
		route = g.route("merge_requests/%d/discussions/%s/notes", number, url.PathEscape(to.Thread))
	}
	_, _, err := gitLabCall[gitLabNote](ctx, g.api, http.MethodPost, route, nil, map[string]string{"body": body})
	return err
}
