package receipt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Outcome is how a commit relates to the code that was gated.
type Outcome string

// The outcomes.
const (
	Exact      Outcome = "exact"       // it has the gated tree, and only gated work leads to it from the base
	SameChange Outcome = "same-change" // it is the gated change, made on another base
	Different  Outcome = "different"
)

// nearAncestors is how many commits a partly squashed branch may have left.
const nearAncestors = 10

// Comparison answers whether a commit is the code that was gated.
type Comparison struct {
	ID      git.Hash `json:"id"`
	Outcome Outcome  `json:"outcome"`
	Base    git.Hash `json:"base,omitempty"` // what the change was made on
	Detail  string   `json:"detail,omitempty"`
	// Rechecked is set for the same change on another base, if the final checks passed on it when it was merged.
	Rechecked bool `json:"rechecked,omitempty"`

	tree git.Hash
}

// comparer relates one commit to a verified statement.
type comparer struct {
	repo      *git.Repo
	statement Statement
	commit    git.CommitLinks

	haveBase, haveSubject, haveTree bool            // whether the clone has these objects of the statement's
	baseTree                        git.Hash        // "" without the base
	gatedTrees                      map[string]bool // of the commits after the base, up to the subject
}

// Compare relates rev to a verified statement. It needs none of the gates'
// commits. Merging may leave unreferenced objects in repo, and moves no ref.
func (s Statement) Compare(ctx context.Context, repo *git.Repo, rev string) (*Comparison, error) {
	c, err := s.newComparer(ctx, repo, rev)
	if err != nil {
		return nil, err
	}
	stray, err := c.strayAncestor(ctx)
	if err != nil || c.isExact(stray) {
		return c.result(Exact, s.Predicate.Base, ""), err
	}
	if !c.haveBase {
		return c.different("this clone lacks the receipt's base %s to compare it with (is it shallow?)", s.Predicate.Base.Short()), nil
	}
	for _, candidate := range c.candidateBases() {
		onto, err := repo.Lookup(ctx, candidate)
		if err != nil {
			return nil, err
		}
		if onto == "" {
			continue
		}
		if same, err := c.isChangeOn(ctx, onto); same || err != nil {
			return c.result(SameChange, onto, ""), err
		}
	}
	return c.explain(ctx, stray)
}

// CompareOnto is Compare for what merging rev into the commit target would bring, all of which must be the gated change.
func (s Statement) CompareOnto(ctx context.Context, repo *git.Repo, rev string, target git.Hash) (*Comparison, error) {
	c, err := s.newComparer(ctx, repo, rev)
	if err != nil {
		return nil, err
	}
	fork, err := repo.MergeBase(ctx, target, c.commit.ID)
	switch {
	case errors.Is(err, git.ErrNotFound):
		return c.different("it has no history in common with the target (is the clone shallow?)"), nil
	case err != nil:
		return nil, err
	case !c.haveBase:
		return c.different("this clone lacks the receipt's base %s to compare it with (is it shallow?)", s.Predicate.Base.Short()), nil
	case fork == c.commit.ID: // It has been merged, so the target no longer shows where it began.
		return s.Compare(ctx, repo, string(fork))
	}
	stray, err := c.strayAncestor(ctx)
	if err != nil {
		return nil, err
	}
	if c.isExact(stray) {
		return c.exactOnto(ctx, target, fork)
	}
	if same, err := c.isChangeOn(ctx, fork); same || err != nil {
		return c.result(SameChange, fork, ""), err
	}
	return c.explain(ctx, stray)
}

// exactOnto judges an exact commit that leaves the target at fork.
func (c *comparer) exactOnto(ctx context.Context, target, fork git.Hash) (*Comparison, error) {
	base := c.statement.Predicate.Base
	inTarget, err := c.repo.IsAncestor(ctx, base, target)
	if err != nil {
		return nil, err
	}
	if !inTarget {
		beneath, err := c.repo.CommitsSince(ctx, base, string(target))
		ids := mapped(beneath, func(commit git.CommitLinks) string { return commit.ID.Short() })
		return c.different("beneath the gated change it would bring %s that no gate judged: %s", text.Count(len(ids), "commit"), text.List(ids, 5)), err
	}
	// The target may have the first gates already. Any other commit of its own is missing from what the gates compared.
	forkCommit, err := c.repo.ReadCommit(ctx, string(fork))
	if err != nil {
		return nil, err
	}
	gated := slices.ContainsFunc(c.statement.Predicate.Gates, func(g run.Gate) bool { return g.Tree == forkCommit.Tree })
	if gated || forkCommit.Tree == c.baseTree {
		return c.result(Exact, base, ""), nil
	}
	// So the commit must keep all that the target did since the base.
	merged, err := c.repo.Merge(ctx, base, fork, c.commit.ID)
	if err != nil || merged.Tree == c.commit.Tree {
		return c.result(Exact, base, ""), err
	}
	return c.different("it was gated against %s, and would undo or change what the target gained up to %s", base.Short(), fork.Short()), nil
}

// ResolveCommit gives the full id of the commit that a user named.
func ResolveCommit(ctx context.Context, repo *git.Repo, rev string) (git.Hash, error) {
	// Two steps, because a revision such as :/text would swallow a suffix.
	id, err := repo.Resolve(ctx, rev)
	if err == nil {
		id, err = repo.Resolve(ctx, string(id)+"^{commit}")
	}
	if errors.Is(err, git.ErrNotFound) {
		return "", problem.New(problem.Usage, "this clone has no commit %q", rev).Then("git fetch")
	}
	return id, err
}

func (s Statement) newComparer(ctx context.Context, repo *git.Repo, rev string) (*comparer, error) {
	id, err := ResolveCommit(ctx, repo, rev)
	if err != nil {
		return nil, err
	}
	c := &comparer{repo: repo, statement: s, gatedTrees: map[string]bool{string(s.Code().Tree): true}}
	if c.commit, err = repo.ReadCommit(ctx, string(id)); err != nil {
		return nil, err
	}
	base, subject := s.Predicate.Base, s.Code().Commit
	found, err := repo.ReadObjects(ctx, string(base), string(subject), string(s.Code().Tree))
	if err != nil {
		return nil, fmt.Errorf("cannot look for the receipt's base and tree: %w", err)
	}
	c.haveBase, c.haveSubject, c.haveTree = found[0] != nil, found[1] != nil, found[2] != nil
	for _, g := range s.Predicate.Gates {
		c.gatedTrees[string(g.Tree)] = true
	}
	if !c.haveBase {
		return c, nil
	}
	if c.baseTree, err = repo.Resolve(ctx, base.TreeOf()); err != nil || !c.haveSubject || id == subject {
		return c, err
	}
	covered, err := repo.CommitsSince(ctx, subject, string(base)) // One gate may cover several commits.
	for _, commit := range covered {
		c.gatedTrees[string(commit.Tree)] = true
	}
	return c, err
}

func (c *comparer) result(outcome Outcome, base git.Hash, detail string) *Comparison {
	result := &Comparison{ID: c.commit.ID, Outcome: outcome, Base: base, Detail: detail, tree: c.commit.Tree}
	c.statement.NoteMerge(result, c.statement.Predicate.Merged)
	return result
}

func (c *comparer) different(format string, args ...any) *Comparison {
	return c.result(Different, "", fmt.Sprintf(format, args...))
}

// NoteMerge marks the same change on another base as checked, if a merge ran every final check on its tree.
func (s Statement) NoteMerge(c *Comparison, merged *run.Merged) {
	if merged != nil && c.Outcome == SameChange && len(merged.Results) > 0 && merged.Results.Failure() == nil {
		c.Rechecked = len(notPassed(s.Predicate.Final.Checks, merged.Results, c.tree)) == 0
	}
}

func (c *comparer) isExact(stray string) bool {
	return stray == "" && c.commit.Tree == c.statement.Code().Tree
}

// strayAncestor follows every parent of a commit that has the gated tree, back to the base. It gives
// the first commit on the way whose tree is none of the gated ones, or that the clone lacks, or else "".
func (c *comparer) strayAncestor(ctx context.Context) (string, error) {
	if c.commit.Tree != c.statement.Code().Tree {
		return "", nil
	}
	seen := map[string]bool{string(c.statement.Predicate.Base): true, string(c.statement.Code().Commit): true}
	for _, g := range c.statement.Predicate.Gates {
		seen[string(g.Commit)] = true
	}
	for queue := []string{string(c.commit.ID)}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		commit, err := c.repo.ReadCommit(ctx, id)
		if err != nil && !errors.Is(err, git.ErrNotFound) {
			return "", err
		}
		if len(commit.Parents) == 0 || !c.gatedTrees[string(commit.Tree)] && commit.Tree != c.baseTree {
			return id, nil
		}
		queue = append(queue, commit.Parents...)
	}
	return "", nil
}

// explain says how a commit differs that is neither exact nor the same change.
func (c *comparer) explain(ctx context.Context, stray string) (*Comparison, error) {
	switch {
	case stray != "":
		changes, err := c.repo.Changes(ctx, c.statement.Predicate.Base, git.Hash(stray))
		if err != nil { // The clone lacks that commit.
			return c.different("it has the gated tree, but its history does not lead to the receipt's base (is the clone shallow?)"), ctx.Err()
		}
		return c.different("it has the gated tree, but its history has %s, which no gate judged, and so it may undo that commit's work in %s",
			text.Short(stray), text.List(changedPaths(changes), 5)), nil
	case c.haveTree:
		changes, err := c.repo.Changes(ctx, c.statement.Code().Tree, c.commit.ID)
		return c.different("it differs in %s", text.List(changedPaths(changes), 5)), err
	}
	return c.different("it has neither the gated tree nor the same change on another base"), nil
}

func changedPaths(changes []git.Change) []string {
	return mapped(changes, func(c git.Change) string { return c.Path })
}

// candidateBases names where the change may begin: after a rebase, after a squash, or on either side of a
// merge. The furthest comes first, because the change also applies on top of a part of itself, which is not its base.
func (c *comparer) candidateBases() (revisions []string) {
	commits := len(c.statement.Predicate.Gates)
	if origin := c.statement.Predicate.Origin; origin != nil {
		commits += len(origin.Commits)
	}
	if commits > nearAncestors {
		revisions = append(revisions, fmt.Sprint(c.commit.ID, "~", commits))
	}
	for n := min(commits, nearAncestors); n > 1; n-- {
		revisions = append(revisions, fmt.Sprint(c.commit.ID, "~", n))
	}
	return append(revisions, string(c.commit.ID)+"^1", string(c.commit.ID)+"^2")
}

// isChangeOn reports whether making the gated change on another base, onto, gives exactly the commit.
func (c *comparer) isChangeOn(ctx context.Context, onto git.Hash) (bool, error) {
	base, gated := c.statement.Predicate.Base, c.statement.Code().Tree
	if onto == base { // Only an exact commit is the change on its own base.
		return false, nil
	}
	if !c.haveTree {
		// Carrying the commit's change back to the base rebuilds the gated tree, whose id is
		// signed. That alone would miss a commit which also undoes what followed the base.
		back, err := c.repo.Merge(ctx, onto, base, c.commit.ID)
		if err != nil || back.Tree != gated {
			return false, err
		}
	}
	if same, err := c.repo.SameChange(ctx, base, gated, onto, c.commit.ID); err != nil || !same {
		return false, err
	}
	return c.touchesOnlyGatedPaths(ctx, onto)
}

// touchesOnlyGatedPaths reports that no commit since onto changes a file that the gated change does not.
// One that does is somebody's work which a later commit undoes, or ungated content that would stay in the history.
func (c *comparer) touchesOnlyGatedPaths(ctx context.Context, onto git.Hash) (bool, error) {
	known := []string{string(onto)}
	if c.haveSubject {
		known = append(known, string(c.statement.Code().Commit))
	}
	commits, err := c.repo.CommitsSince(ctx, c.commit.ID, known...)
	if err != nil || len(commits) == 1 {
		return err == nil, err
	}
	whole, err := c.repo.Changes(ctx, onto, c.commit.ID)
	if err != nil {
		return false, err
	}
	gated := map[string]bool{}
	for _, change := range whole {
		gated[change.Path] = true
	}
	for _, step := range c.statement.Predicate.Steps {
		if a := step.Last(); a != nil {
			for _, file := range a.Files {
				gated[file.Path] = true
			}
		}
	}
	for _, commit := range commits {
		if len(commit.Parents) > 1 { // What a merge brings is in the other commits.
			continue
		}
		if len(commit.Parents) == 0 {
			return false, nil
		}
		changes, err := c.repo.Changes(ctx, git.Hash(commit.Parents[0]), commit.ID)
		if err != nil || slices.ContainsFunc(changes, func(change git.Change) bool { return !gated[change.Path] }) {
			return false, err
		}
	}
	return true, nil
}
