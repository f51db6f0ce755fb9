package runstore

import (
	"context"
	"fmt"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sign"
)

// UntrustedError is a valid signature by a key that the user does not trust.
type UntrustedError struct{ Key string }

func (e *UntrustedError) Error() string {
	return "its gates were signed by a key that you do not trust, " + sign.Fingerprint(e.Key)
}

// StrayBranchError is a branch that something other than belay moved.
type StrayBranchError struct {
	Branch      string
	Found, Want git.Hash
}

func (e *StrayBranchError) Error() string {
	if e.Found == "" {
		return fmt.Sprintf("its branch %s is gone; the journal has it at %s", e.Branch, e.Want.Short())
	}
	return fmt.Sprintf("its branch %s is at %s, but the journal has it at %s", e.Branch, e.Found.Short(), e.Want.Short())
}

// verify checks the state against the last gate's signature and against git.
func (l *Ledger) verify(ctx context.Context) error {
	if err := l.store.VerifyLastGate(l.r); err != nil {
		return err
	}
	for {
		head := l.r.Head()
		stray := l.store.verifyBranch(ctx, l.r)
		if stray == nil {
			return nil
		}
		// A live run may have landed a step since it was read.
		if err := l.store.Refresh(l.r); err != nil {
			return err
		}
		if l.r.Head() == head {
			return stray
		}
	}
}

// VerifyLastGate checks the latest gate. It signs the chain's head, and so all that came before.
func (s *Store) VerifyLastGate(r *run.Run) error {
	g := r.LastSigned
	if g == nil {
		return nil
	}
	key, err := sign.Verify(g.Message(), g.Signature)
	if err != nil || g.Run != r.ID || g.Seq < 1 || g.Seq > int64(len(r.Events)) || r.Events[g.Seq-1].Hash != g.Hash {
		return problem.New(problem.Integrity, "run %s does not verify: its journal is not the one that the gate of step %q signed", r.ID, g.Step)
	}
	trusted, err := s.Trusted()
	if err != nil {
		return err
	}
	if _, ok := trusted.Principal(key); !ok {
		return problem.New(problem.Integrity, "run %s does not verify: %w", r.ID, &UntrustedError{key})
	}
	return nil
}

// ownsBranch is false for a finished run and for a follow-up, whose branch is the user's.
func ownsBranch(r *run.Run) bool {
	return r.Finalized == nil && r.Cancelled == nil && r.Branch != "" && r.Contract.FollowUp == nil
}

func (s *Store) verifyBranch(ctx context.Context, r *run.Run) error {
	if !ownsBranch(r) {
		return nil
	}
	found, err := s.repo.Lookup(ctx, r.BranchRef())
	if err != nil {
		return err
	}
	return VerifyBranchAt(r, found)
}

// VerifyBranchAt allows the branch to be found where it was last seen, or where the journal says that it is going.
func VerifyBranchAt(r *run.Run, found git.Hash) error {
	if !ownsBranch(r) || found == r.BranchAt || found == r.Tip() {
		return nil
	}
	return problem.New(problem.Integrity, "run %s does not verify: %w", r.ID, &StrayBranchError{r.Branch, found, r.Tip()})
}
