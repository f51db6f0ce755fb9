package driver

import (
	"context"
	"slices"
	"strconv"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// RollBack undoes steps, and keeps the branch as it was under a ref. seen is the
// run's WorkDigest when the user agreed. It gives the steps that had gates, for Bounds.Reland.
func (d *Driver) RollBack(ctx context.Context, undone *run.RolledBack, seen string) (hadGates []string, err error) {
	if err := d.recoverFromCrash(ctx); err != nil {
		return nil, err
	}
	var branch string
	d.ledger.Read(func(r *run.Run) {
		for _, g := range r.Gates {
			hadGates = append(hadGates, g.Step)
		}
		branch, undone.Ops = r.Branch, r.OpsToRedo(undone.Steps)
		undone.Kept = r.Ref("rolled-back/" + strconv.FormatInt(r.Head().Seq, 10))
	})
	repo := d.config.Machine.Repo
	where, err := repo.CheckedOut(ctx, "refs/heads/"+branch)
	if err != nil {
		return nil, err
	}
	if where != "" && d.contract.FollowUp == nil { // A follow-up has not moved its branch yet.
		return nil, runstore.CheckedOutError(branch, where).Then(d.command("rollback") + " --step " + undone.Steps[0] + text.Flag("--note", undone.Note))
	}
	if err := repo.UpdateRefs(ctx, git.RefUpdate{Name: undone.Kept, New: d.ledger.Tip(), Force: true}); err != nil {
		return nil, err
	}
	err = d.ledger.DecideDurably(func(r *run.Run) ([]run.Body, error) {
		if WorkDigest(r) != seen {
			return nil, problem.New(problem.Paused, "the run changed while you were deciding")
		}
		return []run.Body{undone}, r.RequireOpen()
	})
	if err != nil {
		return nil, err
	}
	return hadGates, d.ledger.SyncBranch(ctx)
}

// WorkDigest changes whenever a run's contract, branch, steps or attempts do.
func WorkDigest(r *run.Run) string {
	parts := []string{r.Digest, string(r.Tip())}
	for _, s := range r.Steps {
		parts = append(parts, s.ID, strconv.Itoa(s.NextAttempt()))
	}
	return run.Digest(parts)
}

// reland lands the steps that a rollback took off the branch but did not undo.
func (d *Driver) reland(ctx context.Context) error {
	for _, id := range d.bounds.Reland {
		ready := false
		d.ledger.Read(func(r *run.Run) {
			step := r.Step(id)
			ready = r.Next(step) == run.Land && !slices.ContainsFunc(step.Needs, func(need string) bool { return r.Step(need).Gate == nil })
		})
		if ready {
			if err := d.runStep(ctx, id); err != nil {
				return err
			}
		}
	}
	return RolledBack(d.ledger)
}

// RolledBack is the stop that follows a run's latest rollback.
func RolledBack(ledger *runstore.Ledger) (stop error) {
	ledger.Read(func(r *run.Run) {
		for _, e := range r.Events {
			if undone, ok := e.Body.(*run.RolledBack); ok {
				stop = AtBound("step %q was rolled back", undone.Steps[0])
			}
		}
	})
	return stop
}
