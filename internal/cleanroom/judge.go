package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/testreport"
)

// OldFailures says what becomes of a check in which only tests that fail on the base too fail.
type OldFailures int

// The ways to treat old failures.
const (
	WaitOnOld OldFailures = iota // the check has an Obstacle
	AcceptOld                    // it passes
	RefuseOld                    // it fails
)

// Case is a change to judge.
type Case struct {
	On          Subject
	Checks      []plan.Check
	Earlier     run.Results  // on the same tree; those that passed are reused
	Prove       []plan.Check // if all pass, these run on the base plus the change's test files
	OldFailures OldFailures
	Last        bool // the final gate will want these results, so its setup is made ahead

	once     bool        // each check gets one try, and its tests are not compared with the base's
	accepted run.Results // with once, results whose known failures may recur
}

// judgement is the state of one call to Judge.
type judgement struct {
	room *Room
	c    Case

	// visit has run the checks so far, apart from reused ones. It is nil once the room has been used for something else.
	visit         *visit
	skipped       bool               // a reused check was left out of visit
	change        *testreport.Change // read when first needed
	comparedEarly string             // the borrowed setup whose comparison began with the checks, or ""
	trials        map[string]trial   // by command, the try that counts
}

// Judge runs checks in order, up to the first failure, and compares their tests with the base's.
// A failed check gets a second try. If the change makes setup fail, that is the only result.
func (r *Room) Judge(ctx context.Context, c Case) (*run.Checked, error) {
	r.awaitBase()
	if c.Last && !r.env.confiner.Overlays() {
		c.On.ExactSetup = true // Such a setup has its worktree's path in it, so no other can be shown to be the same.
	}
	j := &judgement{room: r, c: c, trials: map[string]trial{}}
	checked := &run.Checked{}
	var err error
	if err = j.baseFirst(ctx); err == nil {
		checked.Results, err = j.checkAll(ctx)
	}
	if err != nil || checked.Results.Failure() != nil {
		r.env.dropComparison(c.On.Tree, j.comparedEarly)
	}
	if _, inSetup := errors.AsType[*SetupError](err); inSetup {
		checked.Results, err = setupResult(r.env.Key(c.On, ""), err)
	}
	if err == nil && checked.Results.Failure() == nil && len(c.Prove) > 0 {
		checked.Proof, err = j.prove(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c.Last && checked.FailureReason() == "" {
		r.env.compareSetupsAhead(ctx, r.who, c.On, checked.Results)
	}
	checked.OnBase, r.onBase = r.onBase, nil
	return checked, nil
}

// awaitBase waits for what Warm began, and says so if that is more than setup.
func (r *Room) awaitBase() {
	if r.warming != nil && r.gathering.Load() {
		commands := make([]string, len(r.expected))
		for i, c := range r.expected {
			commands[i] = c.Run
		}
		r.env.announce(Progress{Who: r.who, Command: baseLabel + strings.Join(commands, "; ")})
	}
	r.awaitWarm()
}

// baseFirst runs the base before the change where the two share a service or directory, which the change could leave broken.
func (j *judgement) baseFirst(ctx context.Context) error {
	if j.room.env.terms.Sandbox.SharesNothing() || j.c.once || len(j.c.Earlier) > 0 || j.c.On.Commit == j.c.On.Base {
		return nil
	}
	for i, c := range slices.Backward(j.c.Checks) {
		known, err := j.room.env.namesTests(ctx, c)
		if known {
			_, err = j.baseline(ctx, i)
		}
		if known || err != nil {
			return err
		}
	}
	return nil
}

func (j *judgement) checkAll(ctx context.Context) (results run.Results, err error) {
	var uncompared []int
	for i, c := range j.c.Checks {
		result, reused, err := j.reuse(ctx, c)
		if err == nil && !reused {
			result, err = j.check(ctx, i)
		}
		if err != nil {
			return nil, err
		}
		j.skipped = j.skipped || reused
		results = append(results, result)
		if !result.Passed {
			return results, j.leave(false)
		}
		if !reused && result.Tests == nil {
			uncompared = append(uncompared, i)
		}
	}
	if err := j.leave(true); err != nil {
		return nil, err
	}
	// The base may need the room, so these comparisons wait until the change has done with it.
	for _, i := range uncompared {
		if results[i].Tests, err = j.comparePassed(ctx, i); err != nil {
			return nil, err
		}
		j.noteEarlierFailure(&results[i])
	}
	return results, nil
}

// leave ends the visit.
func (j *judgement) leave(passed bool) error {
	v := j.visit
	j.visit = nil
	if v == nil || !passed && j.c.On.Commit != j.room.env.terms.Base {
		return nil
	}
	return j.room.holdCacheWrites(j.c.On, v.policy, passed)
}

func (j *judgement) earlier(command string) (run.CheckResult, bool) {
	key := j.room.env.Key(j.c.On, command)
	at := slices.IndexFunc(j.c.Earlier, func(e run.CheckResult) bool { return e.Key() == key })
	if at < 0 {
		return run.CheckResult{}, false
	}
	return j.c.Earlier[at], true
}

// reuse finds an earlier result that still counts. No failure does, except that of a new
// test which was seen to be flaky: one more lucky try would not make it sound.
func (j *judgement) reuse(ctx context.Context, c plan.Check) (result run.CheckResult, ok bool, err error) {
	result, ok = j.earlier(c.Run)
	switch {
	case !ok:
	case !result.Passed:
		ok = result.Tests != nil && len(result.Tests.Unstable) > 0
	case result.Exit != 0 && j.c.OldFailures != AcceptOld, slices.Contains(j.c.Prove, c): // A proof needs the name of every test.
		ok = false
	case j.c.On.ExactSetup && result.BorrowedSetup != "":
		var found setupMatch
		found, err = j.room.env.matchSetup(ctx, j.room.who, j.c.On, result.BorrowedSetup)
		ok = found != otherSetup
		if found == sameSetup {
			result.BorrowedSetup = ""
		}
	}
	result.Reused = ok
	return result, ok, err
}

// noteEarlierFailure names as flaky what failed on the same tree before.
func (j *judgement) noteEarlierFailure(result *run.CheckResult) {
	before, found := j.earlier(result.Command)
	if !found || before.Passed || before.Obstacle != nil {
		return
	}
	result.SecondTry = true
	if result.Tests != nil && before.Tests != nil {
		result.Tests.Flaky = before.Tests.Failures
	}
}

// try runs check i. A new visit first repeats the checks before it, unless it is the first visit and they were all reused.
func (j *judgement) try(ctx context.Context, i int, verbose bool) (_ trial, err error) {
	if j.visit == nil {
		if j.visit, err = j.room.visit(ctx, j.c.On, ""); err != nil {
			return trial{}, err
		}
		if j.c.Last && j.comparedEarly == "" {
			j.comparedEarly = j.room.compareSetupsEarly(ctx, j.c.On)
		}
		if len(j.trials) > 0 {
			j.skipped = false
			if _, err := j.visit.tryAll(ctx, j.c.Checks[:i], false); err != nil {
				return trial{}, err
			}
		}
	}
	t, err := j.visit.try(ctx, j.c.Checks[i], verbose)
	if err == nil && t.result.Obstacle != nil {
		err = j.weighObstacle(ctx, i, &t.result)
	}
	j.trials[j.c.Checks[i].Run] = t
	return t, err
}

// tryAfresh runs check i with nothing left of an earlier try.
func (j *judgement) tryAfresh(ctx context.Context, i int, verbose bool) (trial, error) {
	j.visit = nil
	return j.try(ctx, i, verbose)
}

func (j *judgement) check(ctx context.Context, i int) (run.CheckResult, error) {
	first, err := j.try(ctx, i, !j.c.once)
	if err == nil && !first.result.Passed && j.skipped && machineFault(first.result) == nil {
		first, err = j.tryAfresh(ctx, i, !j.c.once) // It may need what a reused check builds.
	}
	if err != nil || first.result.Passed || !first.ended() {
		return first.result, err
	}
	if j.c.once {
		return excuse(first, j.c.accepted), nil
	}
	if j.room.env.terms.Sandbox.SharesNothing() {
		return j.judgeFailure(ctx, i, first)
	}
	return j.judgeSharedFailure(ctx, i, first)
}

// weighObstacle takes a doubtful obstacle off a failure, unless the base bears it out.
func (j *judgement) weighObstacle(ctx context.Context, i int, failure *run.CheckResult) error {
	on, e := j.c.On, j.room.env
	needsBase := NeedsBase(*failure) && !j.c.once
	if on.Commit == on.Base || on.Commit == e.terms.Base || !needsBase && !e.mayBeTheChanges(failure.Obstacle) {
		return nil
	}
	base, err := j.baseline(ctx, i)
	failure.Old = !base.result.Passed
	if o := base.result.Obstacle; base.result.Passed || needsBase && (o == nil || *o != *failure.Obstacle) {
		failure.Obstacle = nil
	}
	return err
}

func (j *judgement) baseline(ctx context.Context, i int) (baseline, error) {
	b, ran, err := j.room.baseline(ctx, j.c.On.Base, j.c.Checks[:i+1], false)
	if ran {
		j.visit = nil
	}
	return b, err
}

// comparePassed says what became of the tests of a check that passed at its first try. It is nil for an unknown runner.
func (j *judgement) comparePassed(ctx context.Context, i int) (*run.TestSummary, error) {
	c, e := j.c.Checks[i], j.room.env
	t := j.trials[c.Run]
	if j.c.once {
		return summarize(testreport.Summarize(t.report), t), nil
	}
	expected, err := e.namesTests(ctx, c)
	if err != nil || !expected && !t.report.Recognized() {
		return nil, err
	}
	base, err := j.baseline(ctx, i)
	if err != nil {
		return nil, err
	}
	// This tree may be the next step's base. But a check that looks at its own base would not give the same there.
	if !strings.Contains(c.Run, "BELAY_BASE") {
		e.reports.put(e.baselineKey(j.c.On.Tree, c), baseline{trial: t})
	}
	s, err := j.compare(ctx, base, t.report)
	return summarize(s, t), err
}

func (j *judgement) compare(ctx context.Context, base baseline, after testreport.Report) (testreport.Summary, error) {
	if !base.report.Recognized() {
		return testreport.Summarize(after), nil
	}
	change, err := j.readChange(ctx)
	return testreport.Compare(base.report, after, change), err
}

func (j *judgement) readChange(ctx context.Context) (testreport.Change, error) {
	if j.change != nil {
		return *j.change, nil
	}
	diff, w := io.Pipe()
	defer diff.Close()
	go func() {
		w.CloseWithError(j.room.env.host.repo.Diff(ctx, git.DiffRequest{From: j.c.On.Base, To: j.c.On.Commit}, w))
	}()
	change, err := testreport.ReadDiff(diff)
	if err != nil {
		return change, fmt.Errorf("cannot compare the change's tests with the base's: %w", err)
	}
	j.change = &change
	return change, nil
}
