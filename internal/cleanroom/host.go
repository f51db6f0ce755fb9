// Package cleanroom prepares worktrees, and runs setup and checks in them. It
// knows nothing of runs or the journal.
package cleanroom

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/workspace"
)

// Host is what the clean rooms of one process share. It is safe for concurrent use.
type Host struct {
	repo    *git.Repo // nil outside a repository, where only Confiner works
	pool    *workspace.Pool
	codex   string   // the codex setting
	hide    []string // what no command may read
	commits *commitinfo.Cache
	used    atomic.Bool // it has made an Env, which may have added to the caches

	mu        sync.Mutex
	confiners map[string]func() (probed, error)
	temps     []string // directories to remove at Close
	spares    map[workspace.Kind]chan *workspace.Worktree
}

type probed struct {
	confiner sandbox.Confiner
	report   sandbox.Report
}

// NewHost starts nothing.
func NewHost(repo *git.Repo, pool *workspace.Pool, codex string, hide []string) *Host {
	return &Host{
		repo: repo, pool: pool, codex: codex, hide: hide, commits: commitinfo.NewCache(repo),
		confiners: map[string]func() (probed, error){}, spares: map[workspace.Kind]chan *workspace.Worktree{},
	}
}

// Commits is the host's cache of what commits hold, for others to share.
func (h *Host) Commits() *commitinfo.Cache { return h.commits }

// Confiner gives the confiner for the settings, which it probes once.
func (h *Host) Confiner(ctx context.Context, settings config.Sandbox) (sandbox.Confiner, sandbox.Report, error) {
	settings.Ports = nil // They make no difference to the probe.
	key := run.Digest(settings)
	h.mu.Lock()
	get := h.confiners[key]
	if get == nil {
		get = sync.OnceValues(func() (probed, error) { return h.probe(context.WithoutCancel(ctx), settings) })
		h.confiners[key] = get
	}
	h.mu.Unlock()
	p, err := get()
	return p.confiner, p.report, err
}

func (h *Host) probe(ctx context.Context, settings config.Sandbox) (p probed, err error) {
	options := sandbox.Options{Settings: settings, Hide: h.hide}
	if h.repo != nil {
		options.Checkout = h.repo.Root
	}
	if !settings.Off {
		if options.Codex, err = sandbox.FindCodex(h.codex); err != nil {
			return p, err
		}
	}
	p.confiner, p.report, err = sandbox.New(ctx, options)
	return p, err
}

// PrepareSpare checks out a worktree ahead of need, while the backend starts. It runs nothing in it.
func (h *Host) PrepareSpare(ctx context.Context, kind workspace.Kind, commit git.Hash) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.spares[kind] != nil {
		return
	}
	ready := make(chan *workspace.Worktree, 1)
	h.spares[kind] = ready
	go func() {
		defer close(ready)
		// Whoever needs the worktree meets any error again, and reports it.
		if w, err := h.pool.Acquire(ctx, kind); err == nil {
			_ = w.Reset(ctx, commit, "")
			ready <- w
		}
	}()
}

// acquire takes the spare worktree, or else one from the pool.
func (h *Host) acquire(ctx context.Context, kind workspace.Kind) (*workspace.Worktree, error) {
	if w := h.takeSpare(kind); w != nil {
		return w, nil
	}
	return h.pool.Acquire(ctx, kind)
}

func (h *Host) takeSpare(kind workspace.Kind) *workspace.Worktree {
	h.mu.Lock()
	ready := h.spares[kind]
	delete(h.spares, kind)
	h.mu.Unlock()
	if ready == nil {
		return nil
	}
	return <-ready
}

// tempDir makes a directory beside the shared layers that lasts until Close.
func (h *Host) tempDir() (dir string, err error) {
	if err = os.MkdirAll(h.pool.Shared(), 0o700); err == nil {
		dir, err = os.MkdirTemp(h.pool.Shared(), "fresh-")
	}
	if err != nil {
		return "", fmt.Errorf("cannot make a directory for setup: %w", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.temps = append(h.temps, dir)
	return dir, nil
}

// Close releases all that the host holds. No room may be in use.
func (h *Host) Close() {
	h.DropSpares()
	for _, dir := range h.temps {
		_ = fsutil.RemoveAll(dir) // What is left, belay clean deletes.
	}
	h.BoundCaches()
}

func (h *Host) caches() cacheStore { return cacheStore{filepath.Join(h.pool.Shared(), "cache")} }

// BoundCaches starts the caches afresh if they have grown too large. The layers
// go too, since they may rely on downloads that are in the caches.
func (h *Host) BoundCaches() {
	if h.used.Load() && h.caches().overgrown() {
		_ = h.pool.RemoveCaches(context.Background()) // If a worktree is in use, a later command tries again.
	}
}

// DropSpares releases the spare worktrees that nobody took.
func (h *Host) DropSpares() {
	for _, kind := range []workspace.Kind{workspace.Work, workspace.Clean} {
		if w := h.takeSpare(kind); w != nil {
			w.Release()
		}
	}
}
