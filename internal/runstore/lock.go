package runstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/run"
)

// lockTimeout outlasts a reader, which holds a run's lock for an instant to see whether it is free.
// It also outlasts the children of a killed driver.
const lockTimeout = 500 * time.Millisecond

const lockPoll = 5 * time.Millisecond

func (s *Store) lockFile(id string) string { return filepath.Join(s.Dir(), "locks", id) }

// Lock makes this process the run's only driver. The kernel frees the lock if it dies.
func (l *Ledger) Lock(ctx context.Context) (unlock func(), err error) {
	path := l.store.lockFile(l.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(path)
	_, err = lock.TryLockContext(waiting, lockPoll)
	switch {
	case ctx.Err() != nil:
		return nil, errors.Join(context.Cause(ctx), lock.Close())
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.Join(l.CatchUp(), DrivenError(l.r))
	case err != nil:
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // closing the file frees it whatever the error
}

// Locked reports whether some process drives the run. It creates nothing.
func (s *Store) Locked(id string) bool {
	lock := flock.New(s.lockFile(id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Live reports whether the run's driver still holds its lock.
//
// A child that a killed driver had forked shares the lock until it execs or dies, so a lock whose
// driver is gone gets a moment to come free. The lock still decides, since a driver in
// another container also seems gone. A run that was already found live does not wait again.
func (s *Store) Live(r *run.Run) bool {
	if r.Driver == nil {
		return false
	}
	for deadline := time.Now().Add(lockTimeout); s.Locked(r.ID); time.Sleep(lockPoll) {
		if r.Live || !proc.Gone(r.Driver.PID) || time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// ErrDriven is wrapped by the error for a run that another process drives.
var ErrDriven = errors.New("is already being driven")

// DrivenError refuses a run that another process drives.
func DrivenError(r *run.Run) error {
	err := problem.New(problem.Paused, "run %s %w by another process", r.ID, ErrDriven)
	if r.Driver != nil {
		err = problem.New(problem.Paused, "run %s %w by process %d", r.ID, ErrDriven, r.Driver.PID)
	}
	return err.Then("belay watch "+r.ID, "belay pause "+r.ID)
}

// RequireNoneDriven refuses if some process drives any run. It works even if the journal cannot be read.
func (s *Store) RequireNoneDriven() error {
	locks, _ := os.ReadDir(filepath.Dir(s.lockFile("any"))) // With none, no run was ever driven.
	for _, lock := range locks {
		if s.Locked(lock.Name()) {
			return DrivenError(run.New(lock.Name()))
		}
	}
	return nil
}
