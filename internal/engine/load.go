package engine

import (
	"context"
	"errors"
	"time"

	"belay/internal/journal"
	"belay/internal/problem"
	"belay/internal/run"
)

// Load reads a run, named by a prefix of its id or by "" for the latest. It
// fails closed if the journal, its signatures and the branch disagree.
func (e *Engine) Load(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.open(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.r, nil
}

func (e *Engine) open(ctx context.Context, name string) (*ledger, error) {
	l, err := e.replay(name)
	if err == nil {
		err = l.verify(ctx)
	}
	if l != nil && problem.KindOf(err) == problem.Integrity {
		return nil, failClosed(l.id, err)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// replay folds a run's chain. If that is broken, the ledger has the part that verifies.
func (e *Engine) replay(name string) (*ledger, error) {
	j, err := e.reader()
	if err != nil {
		return nil, err
	}
	id, err := j.Find(name)
	if err != nil {
		return nil, err
	}
	l := &ledger{e: e, id: id, r: run.New(id)}
	records, broken := j.Read(id, journal.Head{})
	if err := errors.Join(l.r.Fold(records), broken); err != nil {
		return l, err
	}
	return l, e.Refresh(l.r)
}

// Refresh brings a loaded run up to date, cheaply. It checks the chain, but not the branch.
func (e *Engine) Refresh(r *run.Run) error {
	j, err := e.reader()
	if err != nil {
		return err
	}
	for {
		// The lock is looked at first: a driver journals its end before it lets go.
		driver := r.Driver
		held := driver != nil && e.locked(r.ID)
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
func (e *Engine) Await(ctx context.Context, r *run.Run, done func(*run.Run) bool) error {
	for delay := 5 * time.Millisecond; !done(r); delay = min(2*delay, pollEvery) {
		if err := sleep(ctx, delay); err != nil {
			return err
		}
		if err := e.Refresh(r); err != nil {
			return err
		}
	}
	return nil
}

// Runs lists every run, newest first. It checks each chain, but no branch: a
// run that does not verify is listed as blocked, and makes the error.
func (e *Engine) Runs() ([]run.Summary, error) {
	j, err := e.reader()
	if err != nil {
		return nil, err
	}
	all := []run.Summary{}
	var first error
	err = j.ReadAll(func(id string, records []journal.Record, broken error) {
		r := run.New(id)
		err := errors.Join(r.Fold(records), broken)
		r.Live = r.Driver != nil && e.locked(id)
		s := r.Summary()
		if err != nil {
			s.State, s.Reason, s.Next = run.StateBlocked, "its journal does not verify", []string{"belay explain " + id}
			if first == nil {
				first = failClosed(id, err)
			}
		}
		all = append(all, s)
	})
	return all, errors.Join(err, first)
}

func failClosed(id string, err error) error {
	cause, _ := parts(err)
	return problem.New(problem.KindOf(err), "%s", cause).Then("belay explain " + id)
}

// parts splits an error into its cause and the commands that lead out of it.
func parts(err error) (cause string, next []string) {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return p.Cause.Error(), p.Next
	}
	return err.Error(), nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
