package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/proc"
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
	unlock, err := w.env.layers.lockBuild(ctx, w.layerKey(t)+t.files())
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
	// Offline, a setup can succeed and still leave things out.
	needsOnline := e.isApprovedBase(t) || t.Network && t.files() != e.terms.Base
	for _, l := range e.layers.list(w.layerKey(t)) {
		if needsOnline && !l.Online || e.isApprovedBase(t) && !l.Approved {
			continue
		}
		if l.Files != t.files() {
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

// layerKey identifies all that setup depends on besides the repository's files.
func (w *Worktree) layerKey(t Target) string {
	c, p := w.env.confiner, w.policyFor(t)
	p.Ports = nil
	return run.Digest(struct {
		Setup   []string
		Sandbox config.Sandbox
		Places  []string
		Outside string
	}{w.env.terms.Setup, p.Sandbox, []string{c.Name(), c.Path(p), c.Home(p)}, w.env.outsideInputs()})[:16]
}

// describeOutsideInputs lists the copied files, the local dependencies and the
// toolchains, each with its size and time.
func (e *Env) describeOutsideInputs() string {
	var b strings.Builder
	describe := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(&b, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, name := range e.terms.Copy {
		describe(filepath.Join(e.host.repo.Root, name))
	}
	for _, dir := range e.terms.Dependencies {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "target" || detect.IsDependency(entry.Name())) {
				return fs.SkipDir
			}
			describe(path)
			return nil
		})
	}
	// What is compiled for one of these may not work with another.
	for _, name := range []string{"node", "python3", "ruby", "php", "elixir", "bun"} {
		path, _ := proc.LookPath(name) // Nobody has them all.
		if location, err := filepath.EvalSymlinks(path); err == nil {
			describe(location)
		}
	}
	fmt.Fprintln(&b, os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"))
	return b.String()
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
	w.Disturb()
	made.Files, made.Approved = t.files(), e.isApprovedBase(t)
	made.Online = made.Approved || t.Network && !e.terms.Unapproved
	policy := w.Policy
	policy.Setup = true

	downloadFailure, err := w.download(ctx, t, policy, &made.Inputs)
	if err != nil {
		return nil, err
	}
	policy.Network, policy.KeepWrites = made.Online, true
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

// download fetches dependencies into the cache, where setup cannot do that
// itself: because it is to run offline, or because a registry needs the user's logins.
// It leaves policy's sandbox prepared, and gives the first download that failed, if any.
//
// No code that an agent wrote may have the network. So a download sees the base's
// files, with only those changes that are pure data, such as a lock file's.
func (w *Worktree) download(ctx context.Context, t Target, policy sandbox.Policy, read *inputs) (failure *run.CheckResult, err error) {
	e := w.env
	if err := e.confiner.Prepare(policy); err != nil {
		return nil, err
	}
	changes, err := e.host.repo.Changes(ctx, e.terms.Base, t.files())
	if err != nil {
		return nil, err
	}
	var code []string
	for _, c := range changes {
		if !detect.IsManifest(c.Path) || c.Symlink() {
			code = append(code, c.Path)
		}
	}
	// A changed manifest could send a login to another host, so only the base's own may have them.
	sameManifests := len(code) == len(changes)
	online := !e.terms.Unapproved && (t.files() == e.terms.Base || t.Network)
	logins := sameManifests && !e.terms.Unapproved && sandbox.HasLogins(e.host.repo.Root)
	downloads := slices.DeleteFunc(slices.Clone(e.terms.Downloads), func(d detect.Download) bool {
		switch {
		case t.files() != e.terms.Base && d.Cached && sameManifests:
			return true
		case !online && (e.terms.Unapproved || !sameManifests):
			return !d.Logins // Only a download that may have logins runs no package's code.
		}
		return online && !logins
	})
	if len(downloads) == 0 {
		return nil, nil
	}
	if err := w.Restore(ctx, e.terms.Base, code); err != nil {
		return nil, err
	}
	e.announce(Progress{Who: t.Who, Setup: true, Command: "download dependencies"})
	policy.Network, policy.KeepWrites = true, true
	err = w.recordingReads(read, func() error {
		for _, d := range downloads {
			policy.Logins = logins && d.Logins
			if err := e.confiner.Prepare(policy); err != nil {
				return err
			}
			result, err := e.execute(ctx, "download", plan.Check{Run: d.Run}, policy)
			if err != nil {
				return err
			}
			if failure == nil && !result.Passed {
				failure = &result
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// A download may have rewritten a lock file, so every changed path is put back.
	return failure, w.Restore(ctx, t.files(), changedPaths(changes))
}

func changedPaths(changes []git.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

func (w *Worktree) runSetup(ctx context.Context, t Target, policy sandbox.Policy) error {
	e := w.env
	if err := e.confiner.Prepare(policy); err != nil { // This also takes away a download's logins.
		return err
	}
	for _, command := range e.terms.Setup {
		shown := detect.Label(command)
		if t.files() != e.terms.Base {
			shown = "(on the change) " + shown
		}
		e.announce(Progress{Who: t.Who, Setup: true, Command: shown})
		result, err := e.execute(ctx, "setup", plan.Check{Run: command}, policy)
		if err != nil {
			return err
		}
		if result.InSetup = true; !result.Passed {
			return &SetupError{Result: result, OnBase: t.files() == e.terms.Base}
		}
	}
	return nil
}

// store moves what setup made into its layer, and publishes that.
func (w *Worktree) store(ctx context.Context, t Target, policy sandbox.Policy, made *layer) error {
	touched, err := w.TakeNew(ctx, made.treeDir())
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
