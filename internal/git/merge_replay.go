package git

import (
	"context"
	"fmt"
	"slices"
)

// ReplayRequest asks for the commits From..To to be made again on Onto.
type ReplayRequest struct {
	From, To, Onto Hash
	// Resolved is the tree that the whole is to end in. A file in which a commit conflicts takes its content from there.
	Resolved Hash
}

// Replay does what git rebase would, without a checkout, and moves no ref. Commits keep their
// authors and messages. Merges, and commits that would change nothing, are left out.
// The last commit's tree is not Resolved if that has edits which none of the commits makes.
func (r *Repo) Replay(ctx context.Context, req ReplayRequest) (last Head, err error) {
	commits, err := r.Range(ctx, req.From, req.To)
	if err != nil {
		return Head{}, err
	}
	settings, err := r.mergeSettings(ctx)
	if err != nil {
		return Head{}, err
	}
	last.Commit = req.Onto
	if last.Tree, err = r.Resolve(ctx, req.Onto.TreeOf()); err != nil {
		return Head{}, err
	}
	for _, c := range commits {
		if len(c.Parents) != 1 {
			continue
		}
		tree, err := r.pick(ctx, settings, c, last.Tree, req.Resolved)
		if err != nil {
			return Head{}, fmt.Errorf("cannot make commit %s again: %w", c.ID, err)
		}
		if tree == last.Tree {
			continue
		}
		commit, err := r.commitLike(ctx, c, tree, last.Commit)
		if err != nil {
			return Head{}, err
		}
		last = Head{Commit: commit, Tree: tree}
	}
	return last, nil
}

// commitLike writes a commit that has the author and the message of another.
func (r *Repo) commitLike(ctx context.Context, like RangeCommit, tree, parent Hash) (Hash, error) {
	c := r.commitTree(tree, like.Message, parent).
		setenv("GIT_AUTHOR_NAME="+like.AuthorName, "GIT_AUTHOR_EMAIL="+like.AuthorEmail, "GIT_AUTHOR_DATE=@"+like.AuthorDate)
	if r.signs {
		return commitSigned(ctx, c)
	}
	id, err := c.line(ctx)
	if err != nil {
		return "", identityFailure(err)
	}
	return Hash(id), nil
}

// pick gives the tree of one commit's change made on the tree onto.
func (r *Repo) pick(ctx context.Context, settings []string, c RangeCommit, onto, resolved Hash) (Hash, error) {
	// A sibling of the commit has its parent as their merge base. Git finds that at once if the sibling is new.
	sibling, err := r.standIn(ctx, onto, "", Hash(c.Parents[0]))
	if err != nil {
		return "", err
	}
	merged, err := r.mergeUnder(ctx, settings, sibling, c.ID)
	if err != nil || len(merged.Conflicts) == 0 {
		return merged.Tree, err
	}
	changes, err := r.Changes(ctx, merged.Tree, resolved)
	if err != nil {
		return "", err
	}
	return r.Apply(ctx, merged.Tree, slices.DeleteFunc(changes, func(c Change) bool { return !slices.Contains(merged.Conflicts, c.Path) }))
}
