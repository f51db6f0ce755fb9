package git

import (
	"context"
	"errors"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// MoveBranch moves a branch to any commit, and its files if it is checked out. from is "" for a new branch.
// It refuses, changing nothing, if an edit or an untracked or ignored file is in the way.
// It completes an earlier move that was cut short, also if from and to are the same.
func (r *Repo) MoveBranch(ctx context.Context, branchRef string, from, to Hash) error {
	dir, err := r.CheckedOut(ctx, branchRef)
	if err != nil {
		return err
	}
	if dir == "" {
		return r.UpdateRefs(ctx, RefUpdate{Name: branchRef, Old: from, New: to})
	}
	there, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	branch := ShortName(branchRef)
	head, err := there.Head(ctx)
	switch {
	case err != nil:
		return err
	case head.Branch != branchRef:
		return problem.New(problem.Paused, "%s is being rebased in %s", branch, text.Line(dir)).Then("git rebase --continue")
	case head.Commit != from:
		return &RefMovedError{Name: branchRef, Want: from, Got: head.Commit}
	}
	forward, err := there.IsAncestor(ctx, from, to)
	if err != nil {
		return err
	}
	// Of git's commands, only merge and switch can protect ignored files.
	update := there.git("switch", "--quiet", "--no-overwrite-ignore", "--no-track", "--force-create", branch, string(to))
	if forward {
		update = there.git("merge", "--ff-only", "--quiet", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--end-of-options", string(to)).
			with("branch."+branch+".mergeOptions", "")
	}
	// Once begun it is left to finish, if this process lives that long.
	err = there.updateCheckout(context.WithoutCancel(ctx), checkoutUpdate{From: from, To: to}, update)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(exit.Stderr, "error: "), "\nPlease ")
		if strings.TrimSpace(cause) == "" {
			cause = "git was stopped"
		}
		return problem.New(problem.Paused, "%s was not updated in %s: %s", branch, text.Line(dir), text.Line(cause)).Then("git status --ignored")
	}
	return err
}
