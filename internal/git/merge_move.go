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
func (r *Repo) MoveBranch(ctx context.Context, branchRef, from, to string) error {
	dir, err := r.CheckedOut(ctx, branchRef)
	if err != nil {
		return err
	}
	if dir == "" {
		return r.UpdateRefs(ctx, RefUpdate{Name: branchRef, Old: from, New: to})
	}
	branch, there := strings.TrimPrefix(branchRef, "refs/heads/"), &Repo{Root: dir}
	head, err := there.Head(ctx)
	switch {
	case err != nil:
		return err
	case head.Branch != branchRef:
		return problem.New(problem.Paused, "%s is being rebased in %s", branch, text.Line(dir)).Then("git rebase --continue")
	case head.Commit != from:
		return &RefMovedError{Name: branchRef, Want: from, Got: head.Commit}
	}
	// Once begun it is left to finish: half of an update would be the user's to mend.
	err = there.git("switch", "--quiet", "--no-overwrite-ignore", "--no-track", "--force-create", branch, to).do(context.WithoutCancel(ctx))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(exit.Stderr, "error: "), "\nPlease ")
		return problem.New(problem.Paused, "%s was not updated in %s: %s", branch, text.Line(dir), text.Line(cause)).Then("git status --ignored")
	}
	return err
}
