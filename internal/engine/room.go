package engine

import (
	"context"
	"errors"

	"belay/internal/agent"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/workspace"
)

// room is a clean room: a worktree that no worker can write. One goroutine uses it.
type room struct {
	*site
	who     string
	earlier func(run.CheckKey) (run.CheckResult, bool) // may be nil

	w       *workspace.Worktree
	at      string // the commit that it holds, untouched by any check; or ""
	warming func() // waits for warm to finish
}

// warm prepares the room at a commit in the background, so that entering it later is quick.
func (r *room) warm(ctx context.Context, commit string) {
	if r.warming != nil || r.w != nil { // in this order: w is the background's while it warms
		return
	}
	done := make(chan struct{})
	r.warming = func() { <-done }
	go func() {
		defer close(done)
		// Whatever needs these meets any error again, and reports it.
		_, _ = r.facts(ctx, commit)
		_ = r.prepare(ctx, commit, false)
	}()
}

func (r *room) settle() {
	if r.warming != nil {
		r.warming()
		r.warming = nil
	}
}

// enter makes the room hold exactly a subject's commit, and what setup and copy give.
func (r *room) enter(ctx context.Context, on subject) error {
	if r.settle(); len(r.setup) == 0 || on.commit == on.base {
		return r.prepare(ctx, on.commit, false)
	}
	// Installed dependencies are kept. So they are installed on the base, or else
	// are kept for no other commit: no attempt's output outlives it.
	before, err := r.facts(ctx, on.base)
	if err != nil {
		return err
	}
	now, err := r.facts(ctx, on.commit)
	if err != nil {
		return err
	}
	if now.setup != before.setup || r.w != nil && r.w.Built() {
		return r.prepare(ctx, on.commit, true)
	}
	if r.at != on.commit && r.at != on.base {
		if err := r.prepare(ctx, on.base, false); err != nil {
			return err
		}
	}
	return r.prepare(ctx, on.commit, r.w.Built())
}

func (r *room) prepare(ctx context.Context, commit string, once bool) (err error) {
	if r.at == commit {
		return nil
	}
	if r.w == nil {
		if r.w, err = r.acquire(ctx, workspace.Clean); err != nil {
			return err
		}
	}
	r.at = ""
	if err := r.furnish(ctx, r.who, r.w, workspace.Clean, commit, "", once); err != nil {
		return err
	}
	r.at = commit
	return nil
}

// disturb comes before anything runs in the room.
func (r *room) disturb() {
	r.at = ""
	r.w.Disturb()
}

func (r *room) release() {
	if r.settle(); r.w != nil {
		r.w.Release()
		r.w, r.at = nil, ""
	}
}

// subject is what checks run on: HEAD is the commit, and $BELAY_BASE is the base.
type subject struct{ commit, tree, base string }

// check runs checks in order, up to the first failure, reusing earlier results.
func (r *room) check(ctx context.Context, on subject, checks []plan.Check) (run.Results, error) {
	results, err := r.checkAll(ctx, on, checks, true)
	if failure := results.Failure(); err == nil && failure != nil && !failure.Reused && anyReused(results) {
		// It may need what a skipped check builds.
		return r.checkAll(ctx, on, checks, false)
	}
	return results, err
}

func anyReused(results run.Results) bool {
	for _, c := range results {
		if c.Reused {
			return true
		}
	}
	return false
}

func (r *room) checkAll(ctx context.Context, on subject, checks []plan.Check, reuse bool) (run.Results, error) {
	f, err := r.facts(ctx, on.commit)
	if err != nil {
		return nil, err
	}
	var results run.Results
	entered := false
	for _, c := range checks {
		var result run.CheckResult
		if reuse && r.earlier != nil {
			earlier, ok := r.earlier(run.CheckKey{Command: c.Run, Tree: on.tree, Base: on.base, Setup: f.setup})
			result, result.Reused = earlier, ok && !earlier.TimedOut
		}
		if !result.Reused {
			if !entered {
				if err := r.enter(ctx, on); err != nil {
					return r.blameSetup(ctx, on, f, err)
				}
				entered = true
			}
			if result, err = r.checkOne(ctx, on, c); err != nil {
				return nil, err
			}
			result.Tree, result.Base, result.Setup = on.tree, on.base, f.setup
		}
		if results = append(results, result); !result.Passed {
			break
		}
	}
	return results, nil
}

func (r *room) checkOne(ctx context.Context, on subject, c plan.Check) (run.CheckResult, error) {
	r.tell(Update{Agent: r.who, Activity: agent.Activity{Kind: Checking, Text: c.Run}})
	policy := r.policy(r.w, workspace.Clean, true)
	policy.Env = append(policy.Env, "BELAY_BASE="+on.base)
	r.disturb()
	result, err := r.command(ctx, "check", c, policy)
	if err != nil {
		return result, err
	}
	if result.Modified, err = r.w.Modified(ctx); len(result.Modified) > 0 {
		result.Passed = false
	}
	return result, err
}

// blameSetup makes a failed setup a failed check if the change edited the lock
// files, or setup works without it: only a repair can mend that. Otherwise the checks could not run.
func (r *room) blameSetup(ctx context.Context, on subject, f *facts, err error) (run.Results, error) {
	failed, ok := errors.AsType[*setupError](err)
	if !ok || on.commit == on.base {
		return nil, err
	}
	before, factsErr := r.facts(ctx, on.base)
	if factsErr != nil || before.setup == f.setup && (r.prepare(ctx, on.base, false) != nil || !r.w.Built()) {
		return nil, errors.Join(err, factsErr)
	}
	result := failed.result
	result.Tree, result.Base, result.Setup = on.tree, on.base, f.setup
	return run.Results{result}, nil
}
