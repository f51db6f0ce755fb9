package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/testreport"
)

const baseLabel = "(without the change) "

// namesTests reports a check that is known, before it runs, to report tests.
func (e *Env) namesTests(ctx context.Context, c plan.Check) (bool, error) {
	if c.Report != "" {
		return true, nil
	}
	base, err := e.host.commits.Get(ctx, e.terms.Base)
	return err == nil && testreport.StartsRunner(c.Run, base.Files), err
}

// baselineKey identifies what a check gives on a tree.
func (e *Env) baselineKey(tree git.Hash, c plan.Check) string {
	return run.Digest(struct {
		Tree           git.Hash
		Setup, Outside string
		Check          plan.Check
	}{tree, e.setupDigest(), e.outsideInputs(), c})
}

func (e *Env) baseSubject(ctx context.Context, commit git.Hash) (Subject, error) {
	tree, err := e.host.repo.Resolve(ctx, commit.TreeOf())
	if err != nil {
		return Subject{}, fmt.Errorf("cannot check the base: %w", err)
	}
	return Subject{Commit: commit, Tree: tree, Base: commit}, nil
}

// gatherAhead finds a base's results for the checks that are known to report tests.
func (r *Room) gatherAhead(ctx context.Context, commit git.Hash, checks []plan.Check) error {
	defer r.gathering.Store(false)
	// The last comes first, since running it runs all those before it.
	for i, c := range slices.Backward(checks) {
		known, err := r.env.namesTests(ctx, c)
		if known {
			release, free := r.env.spareSlot()
			if !free {
				return nil // The step's own check runs the base, in its own slot.
			}
			r.gathering.Store(true)
			_, _, err = r.baseline(ctx, commit, checks[:i+1], true)
			release()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Env) spareSlot() (release func(), ok bool) {
	if e.output.SpareSlot == nil {
		return func() {}, true
	}
	return e.output.SpareSlot()
}

// baseline gives what the last of the checks does on a base. The earlier ones may build what it needs.
// ran says that the room was used to find out.
func (r *Room) baseline(ctx context.Context, commit git.Hash, checks []plan.Check, quiet bool) (b baseline, ran bool, err error) {
	e := r.env
	on, err := e.baseSubject(ctx, commit)
	if err != nil {
		return b, false, err
	}
	key := e.baselineKey(on.Tree, checks[len(checks)-1])
	if b, found := e.reports.get(key); found {
		return b, false, nil
	}
	// Steps that share a base and a check wait here, and then find its result.
	lock, err := lockFile(ctx, filepath.Join(e.reports.dir, key[:2]+".lock"))
	if err != nil {
		return b, false, err
	}
	defer lock.Close()
	if b, found := e.reports.get(key); found {
		return b, false, nil
	}
	trials, err := r.tryBase(ctx, on, checks, true, quiet)
	if err != nil {
		return b, true, err
	}
	for i, t := range trials {
		key := e.baselineKey(on.Tree, checks[i])
		if _, found := e.reports.get(key); !found && machineFault(t.result) == nil {
			e.reports.put(key, baseline{trial: t})
		}
	}
	return baseline{trial: trials[len(trials)-1]}, true, nil
}

// confirm runs a base's failed check again, as the user would, and keeps only the failures that recur.
func (r *Room) confirm(ctx context.Context, commit git.Hash, checks []plan.Check, b baseline) (baseline, error) {
	on, err := r.env.baseSubject(ctx, commit)
	if err != nil {
		return b, err
	}
	trials, err := r.tryBase(ctx, on, checks, false, false)
	if err != nil {
		return b, err
	}
	second := trials[len(trials)-1]
	if !second.ended() {
		return baseline{trial: second}, nil
	}
	b.result, b.report, b.confirmed = second.result, b.report.Confirmed(second.report), true
	r.env.reports.put(r.env.baselineKey(on.Tree, checks[len(checks)-1]), b)
	return b, nil
}

// tryBase runs every check on a base, also after a failure, since an earlier one may need the change.
func (r *Room) tryBase(ctx context.Context, on Subject, checks []plan.Check, verbose, quiet bool) ([]trial, error) {
	v, err := r.visit(ctx, on, baseLabel)
	if failed, ok := errors.AsType[*SetupError](err); ok && !failed.OnBase {
		return slices.Repeat([]trial{{result: failed.Result}}, len(checks)), nil
	} else if err != nil {
		return nil, err
	}
	v.quiet = quiet
	trials, err := v.tryAll(ctx, checks, verbose)
	if err != nil {
		return nil, err
	}
	for _, t := range trials {
		r.onBase = append(r.onBase, t.result)
	}
	if on.Commit == r.env.terms.Base {
		err = r.holdCacheWrites(on, v.policy, true)
	}
	return trials, err
}

// tryAll runs every check, whatever its result. The loss of the worktree is an *ObstacleError.
func (v *visit) tryAll(ctx context.Context, checks []plan.Check, verbose bool) (trials []trial, err error) {
	for _, c := range checks {
		t, err := v.try(ctx, c, verbose)
		if err != nil {
			return nil, err
		}
		if o := t.result.Obstacle; o != nil && o.Kind == run.WorktreeGone {
			return nil, &ObstacleError{t.result}
		}
		trials = append(trials, t)
	}
	return trials, nil
}
