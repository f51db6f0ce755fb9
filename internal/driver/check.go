package driver

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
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
	result, err := d.execute(ctx, step.ID, attempt.Request{Check: &req})
	if err != nil {
		return err
	}
	checked := result.Checked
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

// recheck runs checks on a commit that a landing or a merge has made.
func (d *Driver) recheck(ctx context.Context, step string, on cleanroom.Subject, checks []plan.Check) (run.Results, error) {
	var req attempt.Check
	d.ledger.Read(func(r *run.Run) { req = checkRequest(r, step, on, checks) })
	result, err := d.execute(ctx, step, attempt.Request{Check: &req})
	if err != nil {
		return nil, err
	}
	return result.Checked.Results, cleanroom.Obstructed(result.Checked.Results)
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
