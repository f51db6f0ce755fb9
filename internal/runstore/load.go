package runstore

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"belay/internal/ctxutil"
	"belay/internal/journal"
	"belay/internal/problem"
	"belay/internal/run"
)

// PollEvery is how often a process looks for what others have appended.
const PollEvery = 100 * time.Millisecond

// Load reads a run, named by a prefix of its id or by "" for the latest. It
// fails closed if the journal, its signatures and the branch disagree.
func (s *Store) Load(ctx context.Context, name string) (*run.Run, error) {
	l, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.r, nil
}

// Open is Load for a run that is to be changed.
func (s *Store) Open(ctx context.Context, name string) (*Ledger, error) {
	l, err := s.Replay(name)
	if err == nil {
		err = l.verify(ctx)
	}
	if l != nil && problem.KindOf(err) == problem.Integrity {
		return nil, FailClosed(l.ID, err)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Replay folds a run's chain. If that is broken, the ledger has the part that verifies.
func (s *Store) Replay(name string) (*Ledger, error) {
	j, err := s.Reader()
	if err != nil {
		return nil, err
	}
	id, err := j.Find(name)
	if err != nil {
		return nil, err
	}
	l := s.Ledger(run.New(id))
	records, broken := j.Read(id, journal.Head{})
	if err := errors.Join(l.r.Fold(records), broken); err != nil {
		return l, err
	}
	return l, s.Refresh(l.r)
}

// Refresh brings a loaded run up to date, cheaply. It checks the chain, but not the branch.
func (s *Store) Refresh(r *run.Run) error {
	j, err := s.Reader()
	if err != nil {
		return err
	}
	for {
		// The lock is looked at first: a driver journals its end before it lets go.
		driver := r.Driver
		held := s.Live(r)
		records, err := j.Read(r.ID, r.Head())
		if err := errors.Join(r.Fold(records), err); err != nil {
			return err
		}
		if r.Driver == driver {
			r.Live = held
			return nil
		}
	}
}

// Await refreshes a run until done says so, or ctx ends.
func (s *Store) Await(ctx context.Context, r *run.Run, done func(*run.Run) bool) error {
	for delay := 5 * time.Millisecond; !done(r); delay = min(2*delay, PollEvery) {
		if err := ctxutil.Sleep(ctx, delay); err != nil {
			return err
		}
		if err := s.Refresh(r); err != nil {
			return err
		}
	}
	return nil
}

// Runs lists every run, newest first. It checks each chain, but no branch: a
// run that does not verify is listed as blocked, and makes the error.
func (s *Store) Runs() ([]run.Summary, error) {
	j, err := s.Reader()
	if err != nil {
		return nil, err
	}
	all := []run.Summary{}
	var first error
	err = j.ReadAll(func(id string, records []journal.Record, broken error) {
		r := run.New(id)
		err := errors.Join(r.Fold(records), broken)
		r.Live = s.Live(r)
		summary := r.Summary()
		if err != nil {
			summary.State, summary.Reason, summary.Next = run.StateBlocked, "its journal does not verify", []string{"belay explain " + id}
			if first == nil {
				first = FailClosed(id, err)
			}
		}
		all = append(all, summary)
	})
	return all, errors.Join(err, first)
}

// FailClosed sends the user to belay explain.
func FailClosed(id string, err error) error {
	cause, _ := problem.Parts(err)
	return problem.New(problem.KindOf(err), "%s", cause).Then("belay explain " + id)
}

// VerifiedRuns gives the runs whose chains and gates verify.
func (s *Store) VerifiedRuns() (runs []*run.Run, err error) {
	j, err := s.Reader()
	if err != nil {
		return nil, err
	}
	err = j.ReadAll(func(id string, records []journal.Record, broken error) {
		if r := run.New(id); broken == nil && r.Fold(records) == nil && s.VerifyLastGate(r) == nil {
			r.Live = s.Live(r)
			runs = append(runs, r)
		}
	})
	return runs, err
}

// OpenUnfinished is Open for a run that must still be able to change.
func (s *Store) OpenUnfinished(ctx context.Context, name string) (*Ledger, error) {
	l, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return l, l.r.RequireOpen()
}

// Create stores a new run. first gives its first event, once its id is known.
func (s *Store) Create(first func(id string) *run.Created) (*Ledger, error) {
	j, err := s.Writer()
	if err != nil {
		return nil, err
	}
	for {
		var random [4]byte
		_, _ = rand.Read(random[:]) // It never fails.
		id := hex.EncodeToString(random[:])
		records, err := j.Create(id, run.Encode(first(id))...)
		if !errors.Is(err, journal.ErrExists) {
			l := s.Ledger(run.New(id))
			return l, errors.Join(err, l.apply(records, nil))
		}
	}
}
