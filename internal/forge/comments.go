package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"belay/internal/forge/inert"
)

// A reply by belay starts with a marker that holds the ID of the comment that it answers.
const markerStart, markerEnd = "<!-- belay answers ", " -->"

// Comments lists a pull request's comments from oldest to newest, without the resolved threads.
// It includes belay's own replies and the comments of strangers: see Comment.NeedsAnswer.
func (c *Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := c.forge.Comments(ctx, number)
	if err == nil {
		err = c.fillAccess(ctx, authors(comments))
	}
	if err == nil {
		err = c.pairReplies(ctx, comments)
	}
	if err != nil {
		return nil, c.cleanError(ctx, err)
	}
	c.hideTokensIn(comments)
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return comments, nil
}

// hideTokensIn keeps a token that someone pasted out of prompts and the journal. A redactor
// does not know one that came from another program's login.
func (c *Client) hideTokensIn(comments []Comment) {
	for i := range comments {
		comments[i].Body = c.transport.hideTokens(comments[i].Body)
	}
}

// Reply answers a comment, in its thread if it has one. After ErrUnavailable the reply may have
// been posted, so read Comments again before repeating it.
func (c *Client) Reply(ctx context.Context, number int, to Comment, body string) error {
	start := markerStart + url.QueryEscape(to.ID) + markerEnd + "\n\n"
	if to.Thread == "" && to.URL != "" {
		start += fmt.Sprintf("In reply to [this comment](%s):\n\n", to.URL)
	}
	return c.cleanError(ctx, c.forge.Reply(ctx, number, to, c.fit(start+inert.Markdown(body))))
}

// pairReplies reads the markers. Anyone can type one, so it counts only from the token's own
// user or from someone with write access, who may be running belay too.
func (c *Client) pairReplies(ctx context.Context, comments []Comment) (err error) {
	answered, self := map[string]bool{}, ""
	for i, comment := range comments {
		rest, starts := strings.CutPrefix(comment.Body, markerStart)
		id, _, ends := strings.Cut(rest, markerEnd)
		if !starts || !ends {
			continue
		}
		trusted := comment.Author.Access == WriteAccess
		if !trusted && self == "" {
			if self, err = c.forge.Login(ctx); err != nil {
				return err
			}
		}
		if trusted || sameLogin(comment.Author.Login, self) {
			comments[i].Answers, answered[id] = id, true
		}
	}
	for i := range comments {
		comments[i].Answered = answered[comments[i].ID]
	}
	return nil
}

func sameLogin(a, b string) bool { return a != "" && strings.EqualFold(a, b) }

func authors(comments []Comment) (users []*User) {
	for i := range comments {
		users = append(users, &comments[i].Author)
	}
	return users
}

// fillAccess asks about each user once, unless the forge has said already. Nothing is kept
// between calls, so that access which was taken away stops counting.
func (c *Client) fillAccess(ctx context.Context, users []*User) error {
	known := map[string]Access{"": NoWriteAccess} // a deleted account has no login
	for _, user := range users {
		if user.Access != AccessUnknown {
			continue
		}
		access, asked := known[user.Login]
		if !asked {
			var err error
			switch access, err = c.forge.Access(ctx, *user); {
			case errors.Is(err, ErrNotFound):
				access = NoWriteAccess
			case errors.Is(err, ErrForbidden):
				access = AccessUnknown
			case err != nil:
				return err
			}
			known[user.Login] = access
		}
		user.Access = access
	}
	return nil
}

// review is a submitted review on GitHub or Gitea.
type review struct {
	Comment
	approves bool
}

// activeReviews takes reviews from oldest to newest. It keeps the requests for changes that no
// later approval by their author withdrew, and the reviews that only comment and have a text.
func activeReviews(reviews []review) (comments []Comment) {
	for _, r := range reviews {
		if r.approves {
			comments = slices.DeleteFunc(comments, func(c Comment) bool {
				return c.Kind == ChangesRequested && c.Author.Login == r.Author.Login
			})
		} else if r.Kind == ChangesRequested || r.Body != "" {
			comments = append(comments, r.Comment)
		}
	}
	return comments
}

// commentID keeps apart the numbers that a forge gives to different kinds of comment.
func commentID(table string, id int64) string { return fmt.Sprint(table, "-", id) }
