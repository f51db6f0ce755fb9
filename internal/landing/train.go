package landing

import (
	"context"
	"slices"
	"sync"

	"belay/internal/cleanroom"
	"belay/internal/ctxutil"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
)

// Steps that are ready at the same time land as a train. Each is merged onto the one
// before it, and all of those commits are checked at once: every commit with its own
// step's checks, and the last also with those of the other steps that the train could
// have broken. If something fails, a shorter train is tried. Only a step that fails on
// its own, directly on the branch, is recorded as having failed.

// entry is a step that waits to land.
type entry struct {
	step run.Step
	done bool // it has landed, or cannot
	err  error

	// These describe its place in the current train.
	parent, commit git.Hash
	combined       *run.Combined // nil if the step was written on parent, and so needs no merge
}

func (e *entry) tree() git.Hash {
	if e.combined == nil {
		return e.step.Last().Tree
	}
	return e.combined.Tree
}

// Land gives an attempt its gate, or records why it cannot have one. If that takes
// checks or a wait for other steps, it first calls Config.OnWait.
func (l *Lander) Land(ctx context.Context, step run.Step) error {
	own := &entry{step: step}
	l.queueMu.Lock()
	l.queue = append(l.queue, own)
	l.queueMu.Unlock()
	l.Forget(step.ID)
	// Whoever gets the lock lands every step that has queued by then.
	if step.Last().Base != l.ledger.Tip() || !l.mu.TryLock() {
		l.config.OnWait(step.ID)
		l.mu.Lock()
	}
	defer l.mu.Unlock()
	if !own.done {
		l.gather(ctx)
	}
	t := &train{lander: l, results: map[checkedCommit]run.Results{}}
	for !own.done {
		l.queueMu.Lock()
		t.waiting, l.queue = append(t.waiting, l.queue...), nil
		l.queueMu.Unlock()
		if err := t.advance(ctx); err != nil {
			for _, e := range t.waiting {
				if !e.done {
					e.done, e.err = true, err
				}
			}
		}
		t.waiting = slices.DeleteFunc(t.waiting, func(e *entry) bool { return e.done })
	}
	l.queueMu.Lock()
	l.queue = append(t.waiting, l.queue...)
	l.queueMu.Unlock()
	return own.err
}

// train is the state of one call of Land while that holds the lock.
type train struct {
	lander  *Lander
	waiting []*entry

	mu      sync.Mutex
	results map[checkedCommit]run.Results // so that a shorter train repeats no check
}

// checkedCommit is a group of checks, by its digest, on a commit.
type checkedCommit struct {
	commit git.Hash
	checks string
}

// advance lands some of the waiting steps, or records that the first of them failed. An error applies to all of them.
func (t *train) advance(ctx context.Context) error {
	l := t.lander
	if err := l.ledger.SyncBranch(ctx); err != nil {
		return err
	}
	steps, err := t.assemble(ctx)
	for err == nil && len(steps) > 0 {
		if paused := l.config.Paused(); paused != nil && steps[0].combined != nil {
			return paused
		}
		keep, checkErr := t.check(ctx, steps)
		switch {
		case ctx.Err() != nil:
			return ctxutil.CauseOr(ctx, checkErr)
		case keep == len(steps):
			return t.land(ctx, steps)
		case len(steps) > 1:
			steps = steps[:max(1, keep)]
		case checkErr != nil:
			steps[0].done, steps[0].err = true, checkErr
			return nil
		default:
			steps[0].done, steps[0].err = true, l.ledger.Record(steps[0].combined)
			return nil
		}
	}
	return err
}

// assemble merges each waiting step onto the one before it. A step that cannot be merged
// onto the branch has failed. One that cannot be merged onto another step waits for the next train.
func (t *train) assemble(ctx context.Context) (steps []*entry, err error) {
	l := t.lander
	onto := l.ledger.Tip()
	for _, e := range t.waiting {
		e.parent = onto
		e.combined, e.commit, err = l.commitOnto(ctx, e.step, onto)
		switch {
		case err == nil && e.commit != "" && e.combined == nil:
			return []*entry{e}, nil // It needs no checks, so it does not wait for those of others.
		case err == nil && e.commit != "":
			steps, onto = append(steps, e), e.commit
			l.config.OnWait(e.step.ID)
		case len(steps) > 0:
		case err != nil:
			e.done, e.err = true, err
		default:
			e.done, e.err = true, l.ledger.Record(e.combined)
		}
	}
	return steps, nil
}

// job is one group of checks on the commit of one of the train's steps.
type job struct {
	position int  // the step's index in the train
	own      bool // whether the checks are that step's own
	checks   []plan.Check
	results  run.Results
	err      error
}

// check runs all of a train's checks at once, and puts their results into its steps. It gives
// how many steps to keep from the front of the train: all of them if everything passed, and otherwise those to try again.
func (t *train) check(ctx context.Context, steps []*entry) (keep int, err error) {
	if steps[0].combined == nil {
		return len(steps), nil // It needs no merge, and so is alone in its train and already checked.
	}
	jobs := t.jobs(steps)
	var wg sync.WaitGroup
	for _, j := range jobs {
		wg.Go(func() { j.results, j.err = t.run(ctx, steps[j.position], j) })
	}
	wg.Wait()
	for _, e := range steps {
		e.combined.Results = nil
	}
	keep = len(steps)
	for _, j := range jobs {
		combined := steps[j.position].combined
		combined.Results = combined.Results.Join(j.results)
		// A failure that is excused as old may be the work of an earlier step of this very train.
		excused := !j.own && len(steps) > 1 && slices.ContainsFunc(j.results, func(r run.CheckResult) bool { return r.Exit != 0 })
		if j.err == nil && j.results.Failure() == nil && !excused || keep < len(steps) {
			continue
		}
		// Own checks come first and in order, so this is the earliest step that can be blamed.
		// Any step could have broken another step's check, so then the train is halved.
		keep, err = j.position, j.err
		if !j.own {
			keep = len(steps) / 2
		}
	}
	return keep, err
}

// jobs lists each step's own checks in order, and then the other checks to run on the last commit.
func (t *train) jobs(steps []*entry) (jobs []*job) {
	last := len(steps) - 1
	groups := [][]plan.Check{steps[last].step.Checks}
	t.lander.ledger.Read(func(r *run.Run) {
		for i, e := range steps {
			jobs = append(jobs, &job{position: i, own: true, checks: e.step.Checks})
			groups = append(groups, e.step.Checks)
			for _, other := range r.StepsToRecheck(&e.step, e.parent) {
				groups = append(groups, other.Checks)
			}
		}
	})
	for _, group := range plan.DistinctGroups(groups) {
		if !slices.Equal(group, steps[last].step.Checks) {
			jobs = append(jobs, &job{position: last, checks: group})
		}
	}
	return jobs
}

func (t *train) run(ctx context.Context, e *entry, j *job) (run.Results, error) {
	key := checkedCommit{e.commit, run.Digest(j.checks)}
	t.mu.Lock()
	results, known := t.results[key]
	t.mu.Unlock()
	if known {
		return results, nil
	}
	check := t.lander.checkOther
	if j.own {
		check = t.lander.config.Check
	}
	results, err := check(ctx, e.step.ID, cleanroom.Subject{Commit: e.commit, Tree: e.tree(), Base: e.parent}, j.checks)
	if err == nil {
		t.mu.Lock()
		t.results[key] = results
		t.mu.Unlock()
	}
	return results, err
}

// land signs the gates of a train that has passed, in order. A step that was changed
// meanwhile ends the train, and those behind it are merged again.
func (t *train) land(ctx context.Context, steps []*entry) error {
	l := t.lander
	for _, e := range steps {
		e.done = true
		if e.combined != nil {
			e.err = l.ledger.Record(e.combined)
		}
		if e.err == nil {
			e.err = l.signGate(run.Claim{Run: l.ledger.ID, Step: e.step.ID, Parent: e.parent, Commit: e.commit, Tree: e.tree(), Reviewed: e.step.Last().Tree})
		}
		if e.err == nil {
			e.err = l.ledger.SyncBranch(context.WithoutCancel(ctx))
		}
		if e.err != nil {
			break
		}
	}
	return nil
}
