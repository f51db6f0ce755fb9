package attempt

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// check runs the checks. A failure in its result that has an Obstacle is the sandbox's doing, and not the change's.
func (s *session) check(ctx context.Context, req Check) (_ Result, err error) {
	// The room may still be warming. If this request is given up, so is that.
	defer context.AfterFunc(ctx, s.cancel)()
	checked := &run.Checked{}
	if checked.Results, err = s.room.Check(ctx, req.On, req.Checks, req.Earlier); err != nil {
		return Result{}, err
	}
	failure := checked.Results.Failure()
	switch {
	case failure == nil && len(req.Prove) > 0:
		checked.Proof, err = s.prove(ctx, req)
	case failure == nil, failure.Obstacle != nil && !cleanroom.NeedsBase(*failure):
	default:
		if req.CompareBase {
			checked.OnBase, err = s.checkBase(ctx, req, failure.Command)
		}
		onBase := checked.OnBase.Failure()
		failure.Old = onBase != nil
		if onBase == nil || onBase.Obstacle == nil || failure.Obstacle == nil || *onBase.Obstacle != *failure.Obstacle {
			failure.Obstacle = nil
		}
	}
	return Result{Checked: checked}, err
}

// checkBase tries a failed check without the change, to tell the repair whether the failure is old.
func (s *session) checkBase(ctx context.Context, req Check, failed string) (run.Results, error) {
	at := slices.IndexFunc(req.Checks, func(c plan.Check) bool { return c.Run == failed })
	if at < 0 {
		return nil, nil // It was setup that failed.
	}
	tree, err := s.repo.Resolve(ctx, req.On.Base+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("cannot check the base: %w", err)
	}
	on := cleanroom.Subject{Commit: req.On.Base, Tree: tree, Base: req.On.Base}
	// The check may need what an earlier one builds; but an earlier one may need the change.
	results, err := s.room.Check(ctx, on, req.Checks[:at+1], req.Earlier)
	if failure := results.Failure(); err != nil || failure == nil || failure.Command == failed {
		return results, err
	}
	return s.room.Check(ctx, on, req.Checks[at:at+1], req.Earlier)
}

// prove runs the step's checks on the base plus its test files alone.
func (s *session) prove(ctx context.Context, req Check) (*run.Proof, error) {
	changes, err := s.repo.Changes(ctx, req.On.Base, req.On.Commit)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !plan.IsTest(c.Path) })
	proof := &run.Proof{Tests: []string{}}
	for _, c := range changes {
		proof.Tests = append(proof.Tests, c.Path)
	}
	on := req.On
	if on.Tree, err = s.repo.Apply(ctx, on.Base, changes); err == nil {
		on.Commit, err = s.repo.Commit(ctx, on.Tree, "Tests of step "+s.step, on.Base)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot put the step's tests on its base: %w", err)
	}
	proof.Results, err = s.room.Check(ctx, on, req.Prove, req.Earlier)
	return proof, err
}

// Check runs checks on a commit. It gives Checked.
type Check struct {
	On      cleanroom.Subject `json:"on"`
	Checks  []plan.Check      `json:"checks"`
	Earlier run.Results       `json:"earlier,omitempty"` // results that may be reused
	// CompareBase tries a failed check without the change too.
	CompareBase bool `json:"compare_base,omitempty"`
	// Prove, if all pass, runs these on the base plus the change's test files.
	Prove []plan.Check `json:"prove,omitempty"`
}
