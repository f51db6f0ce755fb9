package runstore

import (
	"context"
	"errors"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
)

// SyncBranch moves the branch to where the journal says that it belongs.
func (l *Ledger) SyncBranch(ctx context.Context) error {
	if c := l.Contract(); c.FollowUp != nil {
		// The branch is the user's, and stays where it is until the run is finalized.
		return l.store.repo.UpdateRefs(ctx,
			git.RefUpdate{Name: run.Ref(l.ID, "tip"), New: l.Tip(), Force: true},
			git.RefUpdate{Name: run.Ref(l.ID, "existing"), New: c.FollowUp.Tip, Force: true},
			git.RefUpdate{Name: run.Ref(l.ID, "start"), New: c.FollowUp.Start, Force: true})
	}
	var branch, keep string
	var from, to git.Hash
	l.Read(func(r *run.Run) { branch, keep, from, to = r.BranchRef(), r.Ref("tip"), r.BranchAt, r.Tip() })
	if from == to || from == "" && to == l.Contract().Base {
		return nil
	}
	repo, kept := l.store.repo, git.RefUpdate{Name: keep, New: to, Force: true}
	if from != "" {
		where, err := repo.CheckedOut(ctx, branch)
		if err != nil {
			return err
		}
		if at, _ := l.store.repo.Lookup(ctx, branch); where != "" && at != to { // an error comes again below
			return errors.Join(repo.UpdateRefs(ctx, kept), CheckedOutError(strings.TrimPrefix(branch, "refs/heads/"), where))
		}
	}
	err := repo.UpdateRefs(ctx, git.RefUpdate{Name: branch, New: to, Old: from}, kept)
	if moved, ok := errors.AsType[*git.RefMovedError](err); ok {
		if moved.Got != to { // otherwise a process died just after moving it
			return problem.New(problem.Integrity, "run %s does not verify: %w", l.ID,
				&StrayBranchError{strings.TrimPrefix(branch, "refs/heads/"), moved.Got, from}).Then("belay explain " + l.ID)
		}
		err = repo.UpdateRefs(ctx, kept)
	}
	if err != nil {
		return err
	}
	return l.Record(&run.Moved{To: to})
}

// CheckedOutError refuses to move a branch that the user has checked out.
func CheckedOutError(branch, where string) *problem.Error {
	return problem.New(problem.Paused, "%s is checked out in %s, so belay will not move it; switch to another branch there", branch, where)
}
