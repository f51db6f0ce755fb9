package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/workspace"
)

// A step's checks may borrow what setup made of another tree, if setup opened no file that
// differs. The final gate does not rely on that: it runs setup on the final tree, and
// keeps a result only if that gave the same files as the setup that was borrowed.

// exactTarget asks for what setup makes of a subject's very tree.
func exactTarget(who string, on Subject) Target {
	return Target{Who: who, Head: on.Commit, Network: on.Network, ExactTree: on.Tree}
}

// sameMarker is a file in a layer. It exists once setup has been seen to make the same files of a target's tree.
func (e *Env) sameMarker(l *layer, t Target) string {
	return filepath.Join(l.dir, fmt.Sprintf("same-%s-%t", t.ExactTree, e.setupIsOnline(t)))
}

// isExact reports whether a layer is known to be what setup makes of a target's tree.
func (e *Env) isExact(l *layer, t Target) bool {
	return l.Files == t.files() || l.Tree == t.ExactTree || fsutil.Exists(e.sameMarker(l, t))
}

// borrowedSetup names the room's layer if that may differ from what setup makes of the subject's tree, or is "".
func (r *Room) borrowedSetup(on Subject) string {
	if l := r.w.layer; l != nil && !r.env.isExact(l, exactTarget(r.who, on)) {
		return filepath.Base(l.dir)
	}
	return ""
}

// setupComparisons are those that are under way or done, by tree and borrowed layer.
type setupComparisons struct {
	mu  sync.Mutex
	all map[[2]string]*setupComparison
}

type setupComparison struct {
	cancel context.CancelFunc
	done   chan struct{}
	match  setupMatch
	err    error
}

// compareSetupsAhead begins what the final gate will ask of matchSetup, so that it runs while the reviewer reads.
func (e *Env) compareSetupsAhead(ctx context.Context, who string, on Subject, results run.Results) {
	for _, result := range results {
		if result.BorrowedSetup != "" {
			e.startComparison(ctx, who, on, result.BorrowedSetup)
		}
	}
}

// compareSetupsEarly begins that beside the checks already, if there is a slot for it. It gives the borrowed setup, or "".
func (r *Room) compareSetupsEarly(ctx context.Context, on Subject) string {
	borrowed := r.borrowedSetup(on)
	if borrowed == "" || !r.env.terms.Sandbox.SharesNothing() {
		return ""
	}
	release, free := r.env.spareSlot()
	if !free {
		return ""
	}
	c := r.env.startComparison(ctx, r.who, on, borrowed)
	go func() {
		<-c.done
		release()
	}()
	return borrowed
}

// dropComparison ends the comparison for a tree that will not land, if there is one.
func (e *Env) dropComparison(tree git.Hash, borrowed string) {
	e.setups.mu.Lock()
	defer e.setups.mu.Unlock()
	key := [2]string{string(tree), borrowed}
	if c := e.setups.all[key]; c != nil {
		c.cancel()
		<-c.done
		delete(e.setups.all, key)
	}
}

// setupMatch is how a tree's own setup compares with one that was borrowed.
type setupMatch int

const (
	otherSetup setupMatch = iota
	sameSetup
	noSetup // none can be made of the tree, so the borrowed one must do, and the receipt says so
)

// matchSetup compares what setup makes of a subject's tree with a borrowed layer.
func (e *Env) matchSetup(ctx context.Context, who string, on Subject, borrowed string) (setupMatch, error) {
	c := e.startComparison(ctx, who, on, borrowed)
	select {
	case <-c.done:
		return c.match, c.err
	case <-ctx.Done():
		return otherSetup, context.Cause(ctx)
	}
}

func (e *Env) startComparison(ctx context.Context, who string, on Subject, borrowed string) *setupComparison {
	e.setups.mu.Lock()
	defer e.setups.mu.Unlock()
	key := [2]string{string(on.Tree), borrowed}
	if c := e.setups.all[key]; c != nil {
		return c
	}
	if e.setups.all == nil {
		e.setups.all = map[[2]string]*setupComparison{}
	}
	c := &setupComparison{done: make(chan struct{})}
	ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	e.setups.all[key] = c
	go func() {
		defer close(c.done)
		c.match, c.err = e.compareSetups(ctx, who, on, borrowed)
	}()
	return c
}

// Close ends the work that the Env does in the background.
func (e *Env) Close() {
	e.setups.mu.Lock()
	defer e.setups.mu.Unlock()
	for _, c := range e.setups.all {
		c.cancel()
		<-c.done
	}
}

func (e *Env) compareSetups(ctx context.Context, who string, on Subject, borrowed string) (setupMatch, error) {
	layers := e.layers.list(borrowed)
	if len(layers) == 0 {
		return otherSetup, nil
	}
	lock := layers[0].use()
	if lock == nil {
		return otherSetup, nil
	}
	defer lock.Close()
	t := exactTarget(who, on)
	if e.isExact(layers[0], t) {
		return sameSetup, nil
	}
	w, err := e.Acquire(ctx, workspace.Clean)
	if err != nil {
		return otherSetup, err
	}
	defer w.Release()
	made, err := w.layerFor(ctx, t)
	if w.failsOnlyOffline(ctx, t, err) {
		return noSetup, nil
	}
	if _, failed := errors.AsType[*SetupError](err); failed {
		return otherSetup, nil // The check meets the failure again, and reports it.
	} else if err != nil {
		return otherSetup, err
	}
	if !sameFiles(ctx, made, layers[0]) {
		return otherSetup, context.Cause(ctx)
	}
	// A second copy of the same files would only fill the disk, and push useful layers out.
	if os.WriteFile(e.sameMarker(layers[0], t), nil, 0o600) == nil && made.Tree == on.Tree {
		w.unlockShared()
		made.removeIfUnused()
	}
	return sameSetup, nil
}

// failsOnlyOffline reports that err is a failure of setup on a changed tree, and that setup fails on the
// base too without the network. No setup can then be made of the tree, through no fault of the change.
func (w *Worktree) failsOnlyOffline(ctx context.Context, t Target, err error) bool {
	failed, ok := errors.AsType[*SetupError](err)
	if !ok || failed.OnBase || w.env.setupIsOnline(t) || machineFault(failed.Result) != nil {
		return false
	}
	if o := failed.Result.Obstacle; o != nil && slices.Contains([]run.ObstacleKind{run.NeedsNetwork, run.NeedsPort}, o.Kind) {
		return true
	}
	base, err := w.env.baseSubject(ctx, w.env.terms.Base)
	if err != nil {
		return false
	}
	// Named by its tree, the base counts as changed, and so has no network.
	_, err = w.build(ctx, Target{Who: t.Who, Head: base.Commit, Files: base.Tree})
	_, alsoFails := errors.AsType[*SetupError](err)
	return alsoFails
}
