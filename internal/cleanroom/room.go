package cleanroom

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/workspace"
)

// Room is a clean room: a worktree that no worker can write. One goroutine uses it.
type Room struct {
	env *Env
	who string

	w         *Worktree
	at        git.Hash // the commit that it holds, untouched by any command; or ""
	warming   chan struct{}
	gathering atomic.Bool // Warm is running checks
	// expected are the checks that the room will be asked to judge, and onBase those that it has run on a base since it last did.
	expected []plan.Check
	onBase   run.Results
	// cacheWritesOf is the tree whose checks wrote what is in heldCacheDir, or "".
	cacheWritesOf git.Hash
}

// NewRoom takes no worktree until one is needed. who is the step or role that it works for.
func (e *Env) NewRoom(who string) *Room { return &Room{env: e, who: who} }

// Subject is what checks run on: HEAD is the commit, and $BELAY_BASE is the base.
type Subject struct {
	Commit git.Hash `json:"commit"`
	Tree   git.Hash `json:"tree"`
	Base   git.Hash `json:"base"`
	// Network lets setup use the network on this commit, though an agent changed it.
	Network bool `json:"network,omitempty"`
	// ExactSetup requires a setup that was made of this very tree.
	ExactSetup bool `json:"exact_setup,omitempty"`
}

// Expect names the checks that a change will face, for Warm.
func (r *Room) Expect(checks []plan.Check) { r.expected = checks }

// Warm prepares the room at a commit in the background, so that its first use is quick.
// It also gathers the commit's results for the expected checks that start a known test runner.
func (r *Room) Warm(ctx context.Context, commit git.Hash) {
	if r.warming != nil || r.w != nil { // The order matters: w belongs to the goroutine while it warms.
		return
	}
	done := make(chan struct{})
	r.warming = done
	checks := r.expected
	go func() {
		defer close(done)
		// Whatever needs the room, or those results, meets any error again.
		if r.provision(ctx, Subject{Commit: commit}, false) == nil && r.env.terms.Sandbox.SharesNothing() {
			_ = r.gatherAhead(ctx, commit, checks)
		}
	}()
}

// Prefetch brings a warm room's files to a commit in the background, once Warm has done with it. It runs nothing of that commit.
func (r *Room) Prefetch(ctx context.Context, commit git.Hash) {
	earlier, done := r.warming, make(chan struct{})
	r.warming = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		if r.w != nil {
			r.at = ""
			_ = r.w.Pooled.Advance(ctx, commit, "") // Whatever needs the room meets any error again.
		}
	}()
}

func (r *Room) awaitWarm() {
	if r.warming != nil {
		<-r.warming
		r.warming = nil
	}
}

func (r *Room) provision(ctx context.Context, on Subject, lenient bool) (err error) {
	if r.at == on.Commit && (lenient || r.w.SetUp()) && (!on.ExactSetup || r.borrowedSetup(on) == "") {
		return nil
	}
	if r.w == nil {
		if r.w, err = r.env.Acquire(ctx, workspace.Clean); err != nil {
			return err
		}
	}
	r.at = ""
	target := Target{Who: r.who, Head: on.Commit, Network: on.Network, Lenient: lenient}
	if on.ExactSetup {
		target.ExactTree = on.Tree
	}
	if err := r.w.Provision(ctx, target); err != nil {
		return err
	}
	r.at = on.Commit
	return nil
}

// enter makes the room hold exactly a subject's commit and what setup makes of it, for commands to run on.
func (r *Room) enter(ctx context.Context, on Subject, lenient bool) (sandbox.Policy, error) {
	if err := r.provision(ctx, on, lenient); err != nil {
		return sandbox.Policy{}, err
	}
	r.at = ""
	r.w.Pooled.Disturb()
	policy := r.w.Policy
	policy.Env = []string{"BELAY_BASE=" + string(on.Base)}
	return policy, nil
}

// SetUp runs setup for a subject, unless that has been done.
func (r *Room) SetUp(ctx context.Context, on Subject) error {
	r.awaitWarm()
	return r.provision(ctx, on, false)
}

// Seat is a prepared sandbox for one agent that must not change anything. It
// can write, and its writes are thrown away.
type Seat struct {
	Policy sandbox.Policy
	SetUp  bool // the worktree has what setup makes
}

// Review rids the room of whatever the checks left, and gives a reviewer's sandbox in it.
func (r *Room) Review(ctx context.Context, on Subject) (Seat, error) {
	r.awaitWarm()
	policy, err := r.enter(ctx, on, true)
	if err != nil {
		return Seat{}, err
	}
	return Seat{policy, r.w.SetUp()}, r.env.confiner.Prepare(policy)
}

// Key is what a check's result on a subject may be reused for.
func (e *Env) Key(on Subject, command string) run.CheckKey {
	return run.CheckKey{Command: command, Tree: on.Tree, Base: on.Base, Setup: e.setupDigest()}
}

// setupResult turns a failure of setup into a result if the change caused it, since a repair can mend that.
func setupResult(key run.CheckKey, err error) (run.Results, error) {
	failed, ok := errors.AsType[*SetupError](err)
	if !ok || failed.OnBase {
		return nil, err
	}
	result := failed.Result
	result.Tree, result.Base, result.Setup = key.Tree, key.Base, key.Setup
	return run.Results{result}, nil
}

func (r *Room) heldCacheDir() string { return filepath.Join(r.w.Pooled.Sandbox, "held") }

// holdCacheWrites shares what the base's checks wrote to ~/.cache at once. Any
// other tree's writes are held until Keep, if its checks passed.
func (r *Room) holdCacheWrites(on Subject, policy sandbox.Policy, passed bool) error {
	if on.Commit == r.env.terms.Base {
		dir := filepath.Join(r.w.Pooled.Sandbox, "base")
		return errors.Join(fsutil.RemoveAll(dir), policy.TakeCacheWrites(dir), r.env.caches.add(dir))
	}
	if !passed {
		return nil
	}
	r.cacheWritesOf = ""
	err := fsutil.RemoveAll(r.heldCacheDir())
	if err == nil {
		err = policy.TakeCacheWrites(r.heldCacheDir())
	}
	if l := r.w.layer; err == nil && l != nil && !fsutil.IsEmpty(l.cacheDir()) {
		err = fsutil.AddTree(r.heldCacheDir(), l.cacheDir())
	}
	if err == nil {
		r.cacheWritesOf = on.Tree
	}
	return err
}

// Keep says that a tree has earned a gate. What its setup and checks wrote to
// ~/.cache may now speed up those of other trees.
func (r *Room) Keep(tree git.Hash) error {
	r.awaitWarm()
	if r.w == nil || r.cacheWritesOf != tree {
		return nil
	}
	r.cacheWritesOf = ""
	return r.env.caches.add(r.heldCacheDir())
}

// Release gives the room's worktree back. The room can be used again.
func (r *Room) Release() {
	r.awaitWarm()
	if r.w != nil {
		r.w.Release()
		r.w, r.at, r.cacheWritesOf = nil, "", ""
	}
}
