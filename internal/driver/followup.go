package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
)

// takeOverCommits makes a follow-up's existing commits the first attempt of its step, unless a worker goes first.
func (d *Driver) takeOverCommits(ctx context.Context) error {
	f, p := d.contract.FollowUp, d.contract.Plan
	if f == nil {
		return nil
	}
	// Any step that landed before that one would leave the existing commits off the branch.
	if _, has := p.Step(f.Step()); !has || len(p.Dependents(f.Step())) != len(p.Steps)-1 {
		return problem.New(problem.Usage, "step %q covers the branch's existing commits, so the plan must keep it, and every other step must need it", f.Step()).
			Then("belay plan edit " + d.ledger.ID)
	}
	step, _ := d.ledger.Step(f.Step())
	if f.WorksFirst() || len(step.Attempts) > 0 {
		return nil
	}
	repo := d.config.Machine.Repo
	snapshot, err := wholeBranch(ctx, repo, d.contract.Base, f, run.Snapshot{Commit: f.Start, Tree: f.StartTree})
	if err != nil {
		return err
	}
	if err := repo.UpdateRefs(ctx, git.RefUpdate{Name: d.change(step).Ref, New: f.Start, Force: true}); err != nil {
		return err
	}
	return d.ledger.Record(&run.Worked{Step: step.ID, Attempt: step.NextAttempt(), Snapshot: *snapshot})
}

// moveFollowedBranch puts a follow-up's result on the branch that it began from, unless someone else has moved that.
func (d *Driver) moveFollowedBranch(ctx context.Context) error {
	var ref, name string
	var to git.Hash
	d.ledger.Read(func(r *run.Run) { ref, name, to = r.BranchRef(), r.Branch, r.Tip() })
	f, repo := d.contract.FollowUp, d.config.Machine.Repo
	if to == f.BranchAt {
		return nil
	}
	at, err := repo.Lookup(ctx, ref)
	if err != nil {
		return err
	}
	expected := at == f.BranchAt || at == to // An earlier process may have moved it.
	if expected {
		err = repo.MoveBranch(ctx, ref, at, to)
	}
	if _, moved := errors.AsType[*git.RefMovedError](err); moved || !expected {
		return problem.New(problem.Blocked, "%s has moved since the run began, and was left as it is. The run's result is commit %s; "+
			"cancel the run and give its command again, to include what is new", name, to.Short()).Then(d.command("cancel"))
	}
	if err != nil && problem.KindOf(err) == problem.Paused {
		cause, _ := problem.Parts(err)
		return problem.New(problem.Paused, "%s", cause).Then(d.command("finalize"))
	}
	return err
}

// withoutRetry replaces advice that needs a worker, for a run that has none.
func withoutRetry(next []string, f *run.FollowUp) []string {
	isRetry := func(command string) bool { return strings.HasPrefix(command, "belay retry ") }
	if !slices.ContainsFunc(next, isRetry) {
		return next
	}
	return append(slices.DeleteFunc(next, isRetry), f.FixCommand)
}
