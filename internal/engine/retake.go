package engine

import (
	"context"
	"slices"

	"belay/internal/git"
	"belay/internal/run"
)

// retake cuts the step's existing work to its revised scope, with what earlier attempts had set aside.
func (s *stepRun) retake(ctx context.Context, step run.Step) (err error) {
	last := step.Last()
	wanted := map[string]bool{}
	for _, aside := range step.SetAside() {
		wanted[aside.Path] = true
	}
	whole := last.Tree
	for _, a := range slices.Backward(step.Attempts) {
		if a.Whole == "" {
			continue
		}
		edits, err := s.Repo.Changes(ctx, a.Commit, a.Whole)
		if err != nil {
			return err
		}
		edits = slices.DeleteFunc(edits, func(c git.Change) bool { return !wanted[c.Path] })
		for _, c := range edits {
			delete(wanted, c.Path) // only the latest edit of a path comes back
		}
		if whole, err = s.bringBack(ctx, whole, a.Commit, edits); err != nil {
			return err
		}
	}
	snapshot, err := s.cut(ctx, step, last.Base, whole)
	if err != nil {
		return err
	}
	snapshot.Summary = last.Summary
	return s.record(&run.Worked{Step: step.ID, Attempt: step.NextAttempt(), Snapshot: snapshot, Reused: true})
}

// bringBack merges edits that were made on an older commit into a tree. One
// that conflicts with what has landed since stays set aside, for a repair to redo.
func (s *stepRun) bringBack(ctx context.Context, tree, older string, edits []git.Change) (string, error) {
	for len(edits) > 0 {
		edited, err := s.Repo.Apply(ctx, older, edits)
		if err != nil {
			return "", err
		}
		merged, err := s.Repo.Merge(ctx, older, tree, edited)
		if err != nil || len(merged.Conflicts) == 0 {
			return merged.Tree, err
		}
		before := len(edits)
		if edits = slices.DeleteFunc(edits, func(c git.Change) bool { return slices.Contains(merged.Conflicts, c.Path) }); len(edits) == before {
			break
		}
	}
	return tree, nil
}

// takeWhole makes the branch as it stands the final gate's snapshot.
func (s *stepRun) takeWhole(ctx context.Context, step run.Step) (err error) {
	snapshot := run.Snapshot{Base: s.c.Base}
	s.read(func(r *run.Run) {
		last := r.Gates[len(r.Gates)-1]
		snapshot.Commit, snapshot.Tree = last.Commit, last.Tree
		if a := r.Step(last.Step).Last(); a.Base == s.c.Base && a.Tree == last.Tree {
			snapshot.Files = a.Files
		}
	})
	if snapshot.Files == nil {
		if _, snapshot.Files, err = s.compare(ctx, snapshot.Base, snapshot.Tree); err != nil {
			return err
		}
	}
	return s.record(&run.Worked{Step: run.FinalID, Attempt: step.NextAttempt(), Snapshot: snapshot})
}
