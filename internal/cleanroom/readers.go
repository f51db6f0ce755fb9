package cleanroom

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/workspace"
)

// ReaderPool gives sandboxes to agents that must not change anything, such as the
// planner. No agent sees another's writes. With overlay mounts, all who read one
// commit share a worktree; otherwise each has its own. It is safe for concurrent use.
type ReaderPool struct {
	env *Env

	mu     sync.Mutex
	latest *sharedWorktree
	seats  int // given so far

	setupMu     sync.Mutex
	setupFailed bool // so it is not run again for each reader
}

type sharedWorktree struct {
	w      *Worktree
	commit git.Hash
	users  int
}

// NewReaderPool takes no worktree until one is needed. Readers never get the
// user's copied files.
func (e *Env) NewReaderPool() *ReaderPool {
	readers := *e
	if len(e.terms.Copy) > 0 {
		readers.terms.Copy = nil
		readers.outsideInputs = sync.OnceValue(readers.describeOutsideInputs)
	}
	return &ReaderPool{env: &readers}
}

// Acquire gives a prepared sandbox at a commit. Call release once its agent has ended.
// A setup that fails does not stop an agent from reading, so it is no error here.
func (p *ReaderPool) Acquire(ctx context.Context, who string, commit git.Hash) (seat Seat, release func(), err error) {
	if !p.env.confiner.Overlays() {
		w, err := p.provision(ctx, who, commit)
		if err != nil {
			return seat, nil, err
		}
		w.Pooled.Disturb()
		return p.prepared(Seat{w.Policy, w.SetUp()}, w.Release)
	}
	shared, number, err := p.share(ctx, who, commit)
	if err != nil {
		return seat, nil, err
	}
	seat = Seat{shared.w.Policy, shared.w.SetUp()}
	seat.Policy.Throwaway, seat.Policy.Scratch = true, filepath.Join(readersDir(shared.w), strconv.Itoa(number))
	return p.prepared(seat, func() {
		_ = fsutil.RemoveAll(seat.Policy.Scratch) // The worktree's next readers try again.
		p.mu.Lock()
		defer p.mu.Unlock()
		shared.release()
	})
}

func (p *ReaderPool) prepared(seat Seat, release func()) (Seat, func(), error) {
	if err := p.env.confiner.Prepare(seat.Policy); err != nil {
		release()
		return seat, nil, err
	}
	return seat, release, nil
}

func readersDir(w *Worktree) string { return filepath.Join(w.Pooled.Sandbox, "readers") }

func (p *ReaderPool) provision(ctx context.Context, who string, commit git.Hash) (*Worktree, error) {
	w, err := p.env.Acquire(ctx, workspace.Clean)
	if err != nil {
		return nil, err
	}
	p.setupMu.Lock()
	defer p.setupMu.Unlock()
	if err = fsutil.RemoveAll(readersDir(w)); err == nil {
		err = w.Provision(ctx, Target{Who: who, Head: commit, Lenient: true, SkipSetup: p.setupFailed})
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	p.setupFailed = !w.SetUp()
	return w, nil
}

func (p *ReaderPool) share(ctx context.Context, who string, commit git.Hash) (_ *sharedWorktree, number int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == nil || p.latest.commit != commit {
		w, err := p.provision(ctx, who, commit)
		if err != nil {
			return nil, 0, err
		}
		p.latest.release()
		p.latest = &sharedWorktree{w: w, commit: commit, users: 1} // The pool itself uses the latest.
	}
	p.latest.users++
	p.seats++
	return p.latest, p.seats, nil
}

func (s *sharedWorktree) release() {
	if s == nil {
		return
	}
	s.users--
	if s.users == 0 {
		s.w.Release()
	}
}

// Close gives back the latest worktree, once its last reader has ended.
func (p *ReaderPool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.release()
	p.latest = nil
}
