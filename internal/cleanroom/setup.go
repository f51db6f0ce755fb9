package cleanroom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/detect"
	"belay/internal/fsutil"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// SetupError is a setup command that failed.
type SetupError struct {
	Result run.CheckResult
	OnBase bool // it failed on the run's base, so no change is the cause
}

func (e *SetupError) Error() string {
	return e.Result.Fault() + "\n" + strings.TrimSpace(text.Block(e.Result.Tail))
}

func (w *Worktree) baseTarget(t Target) Target {
	return Target{Who: t.Who, Head: w.env.terms.Base, ByHand: t.ByHand}
}

// isApprovedBase reports whether the target's code is the user's own, and may run with the network.
func (e *Env) isApprovedBase(t Target) bool { return t.files() == e.terms.Base && !e.terms.Unapproved }

// setupIsOnline reports whether setup has the network on a target.
func (e *Env) setupIsOnline(t Target) bool {
	return !e.terms.Unapproved && (t.files() == e.terms.Base || t.Network)
}

// layerFor finds what setup makes of a target's files, or else runs setup.
func (w *Worktree) layerFor(ctx context.Context, t Target) (*layer, error) {
	if found, err := w.findLayer(ctx, t); found != nil || err != nil {
		return found, err
	}
	if t.files() != w.env.terms.Base {
		// The base's setup may do for these files too, and otherwise it fills the caches that an offline setup needs.
		if _, err := w.layerFor(ctx, w.baseTarget(t)); err != nil {
			return nil, err
		}
	}
	// Others who want the same setup wait here, and then find its result.
	unlock, err := w.env.layers.lockBuild(ctx, w.layerKey(t)+string(cmp.Or(t.ExactTree, t.files())))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if found, err := w.findLayer(ctx, t); found != nil || err != nil {
		return found, err
	}
	return w.build(ctx, t)
}

// findLayer gives the newest layer that setup would make again of the target's files, or nil.
func (w *Worktree) findLayer(ctx context.Context, t Target) (*layer, error) {
	e := w.env
	for _, l := range e.layers.list(w.layerKey(t)) {
		// Offline, a setup can succeed and still leave things out.
		if e.setupIsOnline(t) && !l.Online || e.isApprovedBase(t) && !l.Approved {
			continue
		}
		if t.ExactTree != "" && !e.isExact(l, t) {
			continue
		}
		if t.ExactTree == "" && l.Files != t.files() {
			changes, err := e.host.repo.Changes(ctx, l.Files, t.files())
			// Git may have pruned the layer's own files by now.
			if err != nil || slices.ContainsFunc(changes, l.Inputs.include) {
				continue
			}
		}
		if lock := l.use(); lock != nil {
			w.locks = append(w.locks, lock)
			return l, nil
		}
	}
	return nil, context.Cause(ctx)
}

// build runs setup in a worktree that holds nothing but the target's files and
// the copies, and stores all that it made as a new layer.
func (w *Worktree) build(ctx context.Context, t Target) (_ *layer, err error) {
	e := w.env
	made, err := e.layers.begin(w.layerKey(t))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_, _ = fsutil.RemoveAll(made.dir), made.lock.Close() // The next pruning tries again.
		}
	}()
	// Setup may make a .venv of its own, where the user's would be in the way.
	toolchains := slices.DeleteFunc(sandbox.LocalEnvironments(e.host.repo.Root), func(dir string) bool { return filepath.Base(dir) == ".venv" })
	if err := w.install(ctx, t, nil, toolchains); err != nil {
		return nil, err
	}
	w.Pooled.Disturb()
	made.Files, made.Approved, made.Online = t.files(), e.isApprovedBase(t), e.setupIsOnline(t)
	if made.Tree, err = e.host.repo.Resolve(ctx, t.files().TreeOf()); err != nil {
		return nil, err
	}
	policy := w.Policy
	policy.Setup = true
	if err := e.confiner.Prepare(policy); err != nil {
		return nil, err
	}
	policy.KeepWrites = true // Setup needs what the downloads fetch.
	downloadFailure, err := w.download(ctx, t, policy, &made.Inputs)
	if err != nil {
		return nil, err
	}
	policy.Network = made.Online
	err = w.recordingReads(&made.Inputs, func() error { return w.runSetup(ctx, t, policy) })
	if failed, ok := errors.AsType[*SetupError](err); ok && downloadFailure != nil {
		// An offline setup then fails for want of what could not be fetched, and not for want of the network.
		failed.Result.Obstacle = downloadFailure.Obstacle
		failed.Result.Tail = "Before that, the download of dependencies failed:\n" + text.Tail(downloadFailure.Tail, 2000) + "\n" + failed.Result.Tail
	}
	if err != nil {
		return nil, err
	}
	if err := w.store(ctx, t, policy, made); err != nil {
		return nil, fmt.Errorf("cannot keep what setup made: %w", err)
	}
	return made, nil
}

func (w *Worktree) runSetup(ctx context.Context, t Target, policy sandbox.Policy) error {
	e := w.env
	if err := e.confiner.Prepare(policy); err != nil { // This also takes away a download's logins.
		return err
	}
	for _, command := range e.terms.Setup {
		shown := detect.Label(command)
		if t.ExactTree != "" && t.files() != e.terms.Base {
			shown = "(again, for the final gate) " + shown
		} else if t.files() != e.terms.Base {
			shown = "(on the change) " + shown
		}
		e.announce(Progress{Who: t.Who, Setup: true, Command: shown})
		result, err := e.execute(ctx, "setup", plan.Check{Run: command}, policy, nil)
		if err != nil {
			return err
		}
		result.InSetup = true
		if !result.Passed {
			return &SetupError{Result: result, OnBase: t.files() == e.terms.Base}
		}
	}
	return nil
}

// store moves what setup made into its layer, and publishes that.
func (w *Worktree) store(ctx context.Context, t Target, policy sandbox.Policy, made *layer) error {
	touched, err := w.Pooled.TakeNew(ctx, made.treeDir())
	if err != nil {
		return err
	}
	// A hard link reads nothing, but it changes the file's stamp.
	for _, name := range touched {
		made.Inputs.addFile(name)
	}
	if err := errors.Join(policy.TakeHomeWrites(made.homeDir()), policy.TakeCacheWrites(made.cacheDir())); err != nil {
		return err
	}
	if t.files() == w.env.terms.Base {
		// What any other tree fetched or built stays with its layer until that tree earns a gate.
		if err := w.env.caches.add(made.cacheDir()); err != nil {
			return err
		}
	}
	w.unlockShared()
	lock, err := w.env.layers.publish(made)
	if err == nil {
		w.locks = append(w.locks, lock)
	}
	return err
}
