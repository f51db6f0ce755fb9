package attempt

import (
	"context"
	"slices"

	"belay/internal/git"
	"belay/internal/run"
)

// retake cuts the step's existing work to its revised scope, with what earlier attempts had set aside.
func (s *session) retake(ctx context.Context, req Retake) (Result, error) {
	last := req.Attempts[len(req.Attempts)-1]
	wanted := map[string]bool{}
	for _, path := range req.SetAside {
		wanted[path] = true
	}
	d := draft{step: req.Step, ref: req.Ref, base: last.Base, summary: last.Summary, report: last.Report}
	whole := last.Tree
	for _, a := range slices.Backward(req.Attempts) {
		if a.Whole == "" {
			continue
		}
		edits, err := s.repo.Changes(ctx, a.Commit, a.Whole)
		if err != nil {
			return Result{}, err
		}
		edits = slices.DeleteFunc(edits, func(c git.Change) bool { return !wanted[asJournaled(c.Path)] })
		for _, c := range edits {
			delete(wanted, asJournaled(c.Path)) // only the latest edit of a path comes back
			if slices.ContainsFunc(a.SetAside, func(aside run.Aside) bool { return aside.Path == asJournaled(c.Path) && aside.Why == run.WhyIgnored }) {
				d.files.Ignored = append(d.files.Ignored, c)
			}
		}
		if whole, err = s.bringBack(ctx, whole, a.Commit, edits); err != nil {
			return Result{}, err
		}
	}
	d.files.Tree, d.withheld = whole, last.Withheld
	snapshot, err := s.takeSnapshot(ctx, d)
	return Result{Snapshot: &snapshot}, err
}

// asJournaled gives a path as JSON keeps it, with each byte that is not UTF-8 replaced.
func asJournaled(path string) string { return string([]rune(path)) }

// bringBack merges edits that were made on an older commit into a tree. One
// that conflicts with what has landed since stays set aside, for a repair to redo.
func (s *session) bringBack(ctx context.Context, tree, older git.Hash, edits []git.Change) (git.Hash, error) {
	for len(edits) > 0 {
		edited, err := s.repo.Apply(ctx, older, edits)
		if err != nil {
			return "", err
		}
		merged, err := s.repo.Merge(ctx, older, tree, edited)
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
