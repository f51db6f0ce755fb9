package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// check runs the checks on the step's snapshot.
func (s *stepRun) check(ctx context.Context, step run.Step) (err error) {
	a := step.Last()
	var checks []plan.Check
	s.read(func(r *run.Run) { checks = r.ChecksFor(&step, a.Base) })
	checked := &run.Checked{Step: step.ID, Attempt: a.Number}
	checked.Results, err = s.checkIn(ctx, s.room, s.subject(step, a.Commit, a.Tree, a.Base), checks)
	if _, obstructed := errors.AsType[*obstacleError](err); obstructed {
		return cmp.Or(s.record(checked), err)
	} else if err != nil {
		return err
	}
	if failure := checked.Results.Failure(); failure != nil {
		if checked.OnBase, err = s.checkBase(ctx, a.Base, checks, failure.Command); err != nil {
			return err
		}
		onBase := checked.OnBase.Failure()
		if failure.Old = onBase != nil; failure.Old && failure.Obstacle != nil && onBase.Obstacle != nil && *failure.Obstacle == *onBase.Obstacle {
			return cmp.Or[error](s.record(checked), &obstacleError{*failure})
		}
		failure.Obstacle = nil
	} else if step.Prove {
		if checked.Proof, err = s.prove(ctx, step); err != nil {
			return err
		}
	}
	return s.record(checked)
}

// checkBase tries a failed check without the change, to tell the repair whether the failure is old.
func (s *stepRun) checkBase(ctx context.Context, base string, checks []plan.Check, failed string) (run.Results, error) {
	tree, err := s.Repo.Resolve(ctx, base+"^{tree}")
	if err != nil {
		return nil, err
	}
	on, at := cleanroom.Subject{Commit: base, Tree: tree, Base: base}, slices.IndexFunc(checks, func(c plan.Check) bool { return c.Run == failed })
	if at < 0 {
		return nil, nil // it was setup that failed
	}
	// It may need what an earlier check builds; but an earlier one may need the change.
	results, err := s.room.Check(ctx, on, checks[:at+1], s.earlierResults(on, checks))
	if failure := results.Failure(); err != nil || failure == nil || failure.Command == failed {
		return results, err
	}
	return s.room.Check(ctx, on, checks[at:at+1], s.earlierResults(on, checks))
}

// prove runs the step's checks on the base plus its test files alone.
func (s *stepRun) prove(ctx context.Context, step run.Step) (*run.Proof, error) {
	a := step.Last()
	changes, err := s.Repo.Changes(ctx, a.Base, a.Commit)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !plan.IsTest(c.Path) })
	proof := &run.Proof{Tests: []string{}}
	for _, c := range changes {
		proof.Tests = append(proof.Tests, c.Path)
	}
	tree, err := s.Repo.Apply(ctx, a.Base, changes)
	if err != nil {
		return nil, err
	}
	commit, err := s.Repo.Commit(ctx, tree, "Tests of step "+step.ID, a.Base)
	if err != nil {
		return nil, err
	}
	proof.Results, err = s.checkIn(ctx, s.room, s.subject(step, commit, tree, a.Base), step.Checks)
	return proof, err
}
