package engine

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/text"
)

// untrustedError is a valid signature by a key that the user does not trust.
type untrustedError struct{ key string }

func (e *untrustedError) Error() string {
	return "its gates were signed by a key that you do not trust, " + sign.Fingerprint(e.key)
}

// strayBranchError is a branch that something other than belay moved.
type strayBranchError struct{ branch, found, want string }

func (e *strayBranchError) Error() string {
	if e.found == "" {
		return fmt.Sprintf("its branch %s is gone; the journal has it at %s", e.branch, text.Short(e.want))
	}
	return fmt.Sprintf("its branch %s is at %s, but the journal has it at %s", e.branch, text.Short(e.found), text.Short(e.want))
}

// verify checks the state against the last gate's signature and against git.
func (l *ledger) verify(ctx context.Context) error {
	if err := l.e.verifySeal(l.r); err != nil {
		return err
	}
	for {
		head := l.r.Head()
		stray := l.e.verifyBranch(ctx, l.r)
		if stray == nil {
			return nil
		}
		// A live run may have landed a step since it was read.
		if err := l.e.Refresh(l.r); err != nil {
			return err
		}
		if l.r.Head() == head {
			return stray
		}
	}
}

// verifySeal checks the latest gate. It signs the chain's head, and so all that came before.
func (e *Engine) verifySeal(r *run.Run) error {
	g := r.Sealed
	if g == nil {
		return nil
	}
	key, err := sign.Verify(g.Message(), g.Signature)
	if err != nil || g.Run != r.ID || g.Seq < 1 || g.Seq > int64(len(r.Events)) || r.Events[g.Seq-1].Hash != g.Hash {
		return problem.New(problem.Integrity, "run %s does not verify: its journal is not the one that the gate of step %q signed", r.ID, g.Step)
	}
	trusted, err := sign.Trusted(e.Dirs.Config, e.Settings.SigningKey)
	if err != nil {
		return err
	}
	if _, ok := trusted.Principal(key); !ok {
		return problem.New(problem.Integrity, "run %s does not verify: %w", r.ID, &untrustedError{key})
	}
	return nil
}

// verifyBranch allows the branch to be where it was last seen, or where the
// journal says that it is going. A finished run's branch is the user's.
func (e *Engine) verifyBranch(ctx context.Context, r *run.Run) error {
	if r.Finalized != nil || r.Cancelled != nil || r.Branch == "" {
		return nil
	}
	found, err := e.branchAt(ctx, r.BranchRef())
	if err != nil || found == r.BranchAt || found == r.Tip() {
		return err
	}
	return problem.New(problem.Integrity, "run %s does not verify: %w", r.ID, &strayBranchError{r.Branch, found, r.Tip()})
}

// branchAt gives a ref's commit, or "" if there is no such ref.
func (e *Engine) branchAt(ctx context.Context, ref string) (string, error) {
	commit, err := e.Repo.Resolve(ctx, ref)
	if errors.Is(err, git.ErrNotFound) {
		return "", nil
	}
	return commit, err
}
