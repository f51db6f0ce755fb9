package pullrequest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/ctxutil"
	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

const (
	lockTimeout = 500 * time.Millisecond
	stopTimeout = 15 * time.Second
)

// ErrFollowed is wrapped by the error for a branch that another process follows.
var ErrFollowed = errors.New("another process follows its pull request")

// errStopped is the cause with which a follower's context ends when Stop asks.
var errStopped = errors.New("following was stopped")

// file names one of a branch's files: its lock, its request to stop, or its log.
func (p *Publisher) file(branch, extension string) string {
	return filepath.Join(p.Store.Dir(), "follow", text.Slug(branch, 60)+"-"+text.Short(run.Digest(branch))+extension)
}

// LogFile gets what a detached follower prints.
func (p *Publisher) LogFile(branch string) string { return p.file(branch, ".txt") }

// Lock makes this process the only one that publishes or follows a run's branch. The kernel frees the lock if it dies.
func (p *Publisher) Lock(ctx context.Context, r *run.Run) (unlock func(), err error) {
	return p.lock(ctx, r, lockTimeout)
}

func (p *Publisher) lock(ctx context.Context, r *run.Run, timeout time.Duration) (unlock func(), err error) {
	path := p.file(r.Branch, ".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(limited, 10*time.Millisecond); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = problem.New(problem.Paused, "%s is in use: %w", r.Branch, ErrFollowed).Then("belay pr " + r.ID + " --stop")
		}
		return nil, ctxutil.CauseOr(ctx, err)
	}
	unlock = func() { _ = lock.Close() } // closing the file frees it whatever the error
	// A request to stop was meant for an earlier holder.
	if err := fsutil.IgnoreMissing(os.Remove(p.file(r.Branch, ".stop"))); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Stop interrupts the branch's follower, if it has one, and withdraws the grant. It reports whether there was a grant.
func (p *Publisher) Stop(ctx context.Context, r *run.Run) (bool, error) {
	if err := fsutil.WriteFile(p.file(r.Branch, ".stop"), nil); err != nil {
		return false, err
	}
	unlock, err := p.lock(ctx, r, stopTimeout)
	if err != nil {
		return false, err
	}
	defer unlock()
	runs, err := p.runsOn(r.Branch)
	if err != nil || runs.progress().grant == nil {
		return false, err
	}
	return true, p.record(runs.latest(), &run.FollowEnded{Reason: "it was stopped"})
}

// untilStopped gives a context that also ends when Stop asks.
func (p *Publisher) untilStopped(ctx context.Context, branch string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for ctxutil.Sleep(ctx, runstore.PollEvery) == nil {
			if fsutil.Exists(p.file(branch, ".stop")) {
				cancel(errStopped)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
