package cleanroom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/sandbox"
	"belay/internal/workspace"
)

// Worktree is a worktree of the pool, with the sandbox that its commands run in. One goroutine uses it.
type Worktree struct {
	Pooled *workspace.Worktree
	// Policy is set by Provision. Give it to Confiner.Prepare before a first command.
	Policy sandbox.Policy

	env   *Env
	layer *layer         // what setup made for it, or nil
	locks []*flock.Flock // keep the layer and caches from being changed or deleted
}

// Target says what a worktree is to hold.
type Target struct {
	Who     string   // the step or role, for progress
	Head    git.Hash // a commit
	Files   git.Hash // a commit or tree; Head if empty
	Network bool     // setup may use the network, even on files that an agent changed
	// ByHand prepares it for a person, who works outside the sandbox. Setup then
	// sees the worktree at its own path, and all that it makes is copied there.
	ByHand bool
	// Lenient makes do if setup fails on these files: with the base's setup, or else with none.
	Lenient   bool
	SkipSetup bool
	// ExactTree, if set, is the tree of the files. A setup that was made of any other tree will not do.
	ExactTree git.Hash
}

func (t Target) files() git.Hash { return cmp.Or(t.Files, t.Head) }

// Acquire takes a worktree from the pool. Call Provision next.
func (e *Env) Acquire(ctx context.Context, kind workspace.Kind) (*Worktree, error) {
	w, err := e.host.acquire(ctx, kind)
	if err != nil {
		return nil, err
	}
	return e.Adopt(w), nil
}

// Adopt takes over a worktree that the caller has from the pool.
func (e *Env) Adopt(w *workspace.Worktree) *Worktree { return &Worktree{Pooled: w, env: e} }

// Release gives the worktree back. No sandbox may still be using it.
func (w *Worktree) Release() {
	w.unlockShared()
	w.Pooled.Release()
}

func (w *Worktree) unlockShared() {
	for _, lock := range w.locks {
		_ = lock.Close() // The kernel drops the lock with the file.
	}
	w.locks, w.layer = nil, nil
}

// SetUp reports whether the worktree has what setup makes, or needs nothing.
func (w *Worktree) SetUp() bool { return w.layer != nil || len(w.env.terms.Setup) == 0 }

// Provision resets the worktree to a target, and gives it the copied files and
// what setup makes of the target's files. A failure of setup is a *SetupError.
func (w *Worktree) Provision(ctx context.Context, t Target) error {
	w.unlockShared()
	var made *layer
	if len(w.env.terms.Setup) > 0 && !t.SkipSetup {
		var err error
		made, err = w.layerFor(ctx, t)
		if t.ExactTree != "" && w.failsOnlyOffline(ctx, t, err) {
			t.ExactTree = ""
			made, err = w.layerFor(ctx, t)
		}
		if _, failed := errors.AsType[*SetupError](err); failed && t.Lenient {
			made, err = w.findLayer(ctx, w.baseTarget(t))
		}
		if err != nil {
			return err
		}
	}
	if err := w.install(ctx, t, made, sandbox.LocalEnvironments(w.env.host.repo.Root)); err != nil {
		return err
	}
	w.layer = made
	if !t.ByHand {
		return nil
	}
	for _, l := range w.Policy.Layers {
		if err := fsutil.Mirror(filepath.Join(w.Pooled.Dir, l.Path), []string{l.Source}, time.Time{}); err != nil {
			return fmt.Errorf("cannot copy %s into the worktree: %w", l.Path, err)
		}
	}
	return nil
}

// install resets the worktree, gives it a layer, which may be nil, and sets Policy.
// toolchains are directories of the checkout that it also gets.
func (w *Worktree) install(ctx context.Context, t Target, made *layer, toolchains []string) error {
	if err := w.Pooled.Advance(ctx, t.Head, t.Files); err != nil {
		return err
	}
	p := w.policyFor(t)
	provision := workspace.Provision{Copy: w.env.terms.Copy, Toolchains: toolchains}
	if made != nil {
		provision.Setup, provision.Layers = made.treeDir(), made.Mounts
		p.HomeLayer, p.Caches = made.homeDir(), []string{made.cacheDir()}
	}
	placed, err := w.Pooled.Provide(ctx, provision)
	if err != nil {
		return err
	}
	for _, dir := range placed {
		root := w.env.host.repo.Root
		if slices.Contains(provision.Layers, dir) {
			root = provision.Setup
		}
		p.Layers = append(p.Layers, sandbox.Layer{Source: filepath.Join(root, dir), Path: dir})
	}
	cache, lock, err := w.env.caches.open(ctx)
	if err != nil {
		return err
	}
	w.locks, p.Caches = append(w.locks, lock), append(p.Caches, cache)
	w.Policy = withGit(p, w.Pooled.GitAccess())
	return nil
}

func (w *Worktree) policyFor(t Target) sandbox.Policy {
	p := w.env.basePolicy()
	// Every user of a worktree has the same Scratch, since without mounts the paths in it are written into what setup makes.
	p.Dir, p.Scratch = w.Pooled.Dir, filepath.Join(w.Pooled.Sandbox, "own")
	if t.ByHand {
		p.Checkout = ""
	}
	return p
}

func withGit(p sandbox.Policy, access workspace.GitAccess) sandbox.Policy {
	p.GitConfig = access.UserConfig
	for _, loan := range access.Loans {
		p.Mounts = append(p.Mounts, sandbox.Mount{Source: loan.Source, Target: loan.Link})
	}
	return p
}
