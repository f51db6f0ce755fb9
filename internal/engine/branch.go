package engine

import (
	"context"
	"errors"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
)

// syncBranch moves the branch to where the journal says that it belongs.
func (l *ledger) syncBranch(ctx context.Context) error {
	var branch, keep, from, to string
	l.read(func(r *run.Run) { branch, keep, from, to = r.BranchRef(), r.Ref("tip"), r.BranchAt, r.Tip() })
	if from == to || from == "" && to == l.base() {
		return nil
	}
	repo, kept := l.e.Repo, git.RefUpdate{Name: keep, New: to, Force: true}
	if from != "" {
		where, err := repo.CheckedOut(ctx, branch)
		if err != nil {
			return err
		}
		if at, _ := l.e.branchAt(ctx, branch); where != "" && at != to { // an error comes again below
			return errors.Join(repo.UpdateRefs(ctx, kept), errCheckedOut(strings.TrimPrefix(branch, "refs/heads/"), where))
		}
	}
	err := repo.UpdateRefs(ctx, git.RefUpdate{Name: branch, New: to, Old: from}, kept)
	if moved, ok := errors.AsType[*git.RefMovedError](err); ok {
		if moved.Got != to { // otherwise a process died just after moving it
			return problem.New(problem.Integrity, "run %s does not verify: %w", l.id,
				&strayBranchError{strings.TrimPrefix(branch, "refs/heads/"), moved.Got, from}).Then("belay explain " + l.id)
		}
		err = repo.UpdateRefs(ctx, kept)
	}
	if err != nil {
		return err
	}
	return l.record(&run.Moved{To: to})
}

func errCheckedOut(branch, where string) *problem.Error {
	return problem.New(problem.Paused, "%s is checked out in %s, so belay will not move it; switch to another branch there", branch, where)
}

func (l *ledger) base() (base string) {
	l.read(func(r *run.Run) { base = r.Contract.Base })
	return base
}
