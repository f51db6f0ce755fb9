package driver

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/landing"
	"belay/internal/plan"
	"belay/internal/run"
)

// snapshotBranch makes the branch as it stands the final gate's snapshot.
func (d *Driver) snapshotBranch(ctx context.Context) (err error) {
	worked := &run.Worked{Step: run.FinalID, Snapshot: run.Snapshot{Base: d.contract.Base}}
	snapshot := &worked.Snapshot
	d.ledger.Read(func(r *run.Run) {
		last := r.Gates[len(r.Gates)-1]
		worked.Attempt, snapshot.Commit, snapshot.Tree = r.Final.NextAttempt(), last.Commit, last.Tree
		if a := r.Step(last.Step).Last(); a.Base == snapshot.Base && a.Tree == last.Tree {
			snapshot.Files = a.Files
		}
	})
	if snapshot.Files == nil {
		if _, snapshot.Files, err = commitinfo.Compare(ctx, d.config.Machine.Repo, snapshot.Base, snapshot.Tree); err != nil {
			return fmt.Errorf("cannot compare the branch with its base: %w", err)
		}
	}
	return d.ledger.Record(worked)
}

func (d *Driver) check(ctx context.Context, step run.Step) error {
	a := step.Last()
	var req attempt.Check
	var approved []string
	d.ledger.Read(func(r *run.Run) {
		req = checkRequest(r, step.ID, cleanroom.Subject{Commit: a.Commit, Tree: a.Tree, Base: a.Base}, r.ChecksFor(&step, a.Base))
		req.Last = step.ID != run.FinalID && r.Contract.Workflow == nil && len(r.Gates) == 0 && len(r.Steps) == 1
		if step.ID == run.FinalID {
			approved = r.ApprovedTestHolds()
		}
	})
	if step.Prove {
		req.Prove = step.Checks
	}
	checked, err := d.checkSnapshot(ctx, step, req)
	if err != nil {
		return err
	}
	checked.Step, checked.Attempt, checked.Approved = step.ID, a.Number, approved
	if checked.Proof != nil {
		if err := cleanroom.Obstructed(checked.Proof.Results); err != nil {
			return err // Such a failure proves nothing.
		}
	}
	if err := d.ledger.Record(checked); err != nil || checked.Obstacle() == nil {
		return err
	}
	return &cleanroom.ObstacleError{Result: *checked.Results.Failure()}
}

// checkSnapshot runs a step's checks in order. In the final gate, those of different steps run side by side.
func (d *Driver) checkSnapshot(ctx context.Context, step run.Step, req attempt.Check) (*run.Checked, error) {
	var groups [][]plan.Check
	if step.ID == run.FinalID {
		d.ledger.Read(func(r *run.Run) {
			for _, g := range r.Gates {
				groups = append(groups, r.Step(g.Step).Checks)
			}
		})
		groups = plan.DistinctGroups(append(groups, step.Checks))
	}
	if len(groups) < 2 {
		return d.runChecks(ctx, step.ID, req)
	}
	parts := make([]*run.Checked, len(groups))
	g, groupCtx := errgroup.WithContext(ctx)
	for i, group := range groups {
		part := req
		part.Checks, part.Apart = group, true
		g.Go(func() (err error) { parts[i], err = d.runChecks(groupCtx, step.ID, part); return err })
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	whole := &run.Checked{}
	for i, part := range parts {
		if part.Results.Failure() != nil && whole.Results.Failure() == nil && slices.Equal(groups[i], step.Checks) {
			// The plan's own checks come last, and may need what a step's checks build.
			req.Earlier = append(whole.Results, req.Earlier...)
			return d.runChecks(ctx, step.ID, req)
		}
		whole.Results, whole.OnBase = whole.Results.Join(part.Results), append(whole.OnBase, part.OnBase...)
	}
	return whole, nil
}

// runChecks sends the executor a request for checks, once there is a slot for it.
func (d *Driver) runChecks(ctx context.Context, step string, req attempt.Check) (*run.Checked, error) {
	if err := d.slots.take(ctx, d.urgencyOf(step)); err != nil {
		return nil, err
	}
	defer d.slots.release()
	result, err := d.execute(ctx, step, attempt.Request{Check: &req})
	return result.Checked, err
}

// recheck runs checks on a commit that a landing or a merge has made.
func (d *Driver) recheck(apart bool) landing.Checker {
	return func(ctx context.Context, step string, on cleanroom.Subject, checks []plan.Check) (run.Results, error) {
		var req attempt.Check
		d.ledger.Read(func(r *run.Run) { req = checkRequest(r, step, on, checks) })
		req.Apart = apart
		checked, err := d.runChecks(ctx, step, req)
		if err != nil {
			return nil, err
		}
		return checked.Results, cleanroom.Obstructed(checked.Results)
	}
}

// setupNeedsNetwork reports whether setup has the network on a step's commits.
// The final gate's code has all been reviewed, and its setup may need what any step's did.
func setupNeedsNetwork(r *run.Run, id string) bool {
	return slices.ContainsFunc(r.Steps, func(s *run.Step) bool { return s.Network && (s.ID == id || id == run.FinalID) })
}

func checkRequest(r *run.Run, step string, on cleanroom.Subject, checks []plan.Check) attempt.Check {
	on.Network = setupNeedsNetwork(r, step)
	on.ExactSetup = step == run.FinalID
	req := attempt.Check{On: on, Checks: checks, MustFix: r.Step(step).MustFixOldFailures()}
	for key, result := range r.Results {
		if key.Base == on.Base && key.Tree == on.Tree {
			req.Earlier = append(req.Earlier, result)
		}
	}
	return req
}
