package runstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/problem"
	"belay/internal/run"
)

// lockTimeout outlasts a reader, which holds a run's lock for an instant to see whether it is free.
const lockTimeout = 500 * time.Millisecond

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
	_, err = lock.TryLockContext(waiting, 5*time.Millisecond)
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
