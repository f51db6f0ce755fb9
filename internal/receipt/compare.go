package receipt

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

// Outcome is how a commit relates to the code that was gated.
type Outcome string

// The outcomes.
const (
	Exact      Outcome = "exact"       // it has the gated tree
	SameChange Outcome = "same-change" // it is the gated change, made on another base
	Different  Outcome = "different"
)

// nearAncestors is how many commits a partly squashed branch may have left.
const nearAncestors = 10

// Comparison answers whether a commit is the code that was gated.
type Comparison struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Base    string  `json:"base,omitempty"` // what the change was made on
	Detail  string  `json:"detail,omitempty"`
}

// Compare relates rev to a verified statement. It needs none of the gates'
// commits. Merging may leave unreferenced objects in repo, and moves no ref.
func (s Statement) Compare(ctx context.Context, repo *git.Repo, rev string) (*Comparison, error) {
	id, err := resolveCommit(ctx, repo, rev)
	if err != nil {
		return nil, err
	}
	c := &Comparison{ID: id, Outcome: Different}
	base, gated := s.Predicate.Base, s.Code().Tree
	tree, err := repo.Resolve(ctx, id+"^{tree}")
	if err != nil {
		return nil, err
	}
	if tree == gated {
		c.Outcome, c.Base = Exact, base
		return c, nil
	}
	found, err := repo.ReadObjects(ctx, base, gated)
	if err != nil {
		return nil, fmt.Errorf("cannot look for the receipt's base and tree: %w", err)
	}
	if found[0] == nil {
		c.Detail = "its tree differs, and this clone lacks the receipt's base " + text.Short(base) + " to compare changes with (is it shallow?)"
		return c, nil
	}
	haveGated := found[1] != nil
	for _, suffix := range candidateBases(len(s.Predicate.Gates)) {
		onto, err := repo.Resolve(ctx, id+suffix)
		if errors.Is(err, git.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if same, err := s.isChangeOn(ctx, repo, onto, id, haveGated); same || err != nil {
			c.Outcome, c.Base = SameChange, onto
			return c, err
		}
	}
	c.Detail = "it has neither the gated tree nor the same change on another base"
	if haveGated {
		changes, err := repo.Changes(ctx, gated, id)
		c.Detail = "it differs in " + text.List(mapped(changes, func(c git.Change) string { return c.Path }), 5)
		return c, err
	}
	return c, nil
}

func resolveCommit(ctx context.Context, repo *git.Repo, rev string) (string, error) {
	// Two steps, because a revision such as :/text would swallow a suffix.
	id, err := repo.Resolve(ctx, rev)
	if err == nil {
		id, err = repo.Resolve(ctx, id+"^{commit}")
	}
	if errors.Is(err, git.ErrNotFound) {
		return "", problem.New(problem.Usage, "this clone has no commit %q", rev).Then("git fetch")
	}
	return id, err
}

// candidateBases names where a change of so many commits may begin: after a rebase,
// after a squash, or on either side of a merge. The furthest comes first, because
// the change also applies on top of a part of itself, which is not its base.
func candidateBases(gates int) (suffixes []string) {
	if gates > nearAncestors {
		suffixes = append(suffixes, fmt.Sprint("~", gates))
	}
	for n := min(gates, nearAncestors); n > 1; n-- {
		suffixes = append(suffixes, fmt.Sprint("~", n))
	}
	return append(suffixes, "^1", "^2")
}

// isChangeOn reports whether making the gated change on onto gives exactly commit.
func (s Statement) isChangeOn(ctx context.Context, repo *git.Repo, onto, commit string, haveGated bool) (bool, error) {
	base, gated := s.Predicate.Base, s.Code().Tree
	if !haveGated {
		// Carrying the commit's change back to the base rebuilds the gated tree, whose id is
		// signed. That alone would miss a commit which also undoes what followed the base.
		back, err := repo.Merge(ctx, onto, base, commit)
		if err != nil || back.Tree != gated {
			return false, err
		}
	}
	return repo.SameChange(ctx, base, gated, onto, commit)
}
