package cleanroom

import (
	"context"

	"belay/internal/run"
	"belay/internal/testreport"
	"belay/internal/text"
)

// judgeFailure tells a check's old failures and flakes from what the change broke.
func (j *judgement) judgeFailure(ctx context.Context, i int, first trial) (result run.CheckResult, err error) {
	var base baseline
	var s testreport.Summary
	if first.report.Recognized() {
		if base, s, err = j.compareConfirmed(ctx, i, first.report); err != nil {
			return result, err
		}
		if onlyOld(base, first, s) {
			return j.withOldFailures(ctx, i, first, s)
		}
	}
	// Once tests have run, the second try is the user's very command: a test that starts a runner itself inherits belay's variables.
	second, err := j.tryAfresh(ctx, i, !first.report.Recognized())
	if err != nil || !second.ended() {
		return second.result, err
	}
	if first.report.Recognized() && second.report.Recognized() {
		return j.judgeTries(ctx, i, base, first, second)
	}
	if second.result.Passed {
		second.result.SecondTry = true
		return second.result, nil
	}
	if first.report.Recognized() {
		first.result.Tests = summarize(s, first)
		return first.result, nil
	}
	base, err = j.baseline(ctx, i)
	second.result.Old = !base.result.Passed && !base.report.Recognized()
	return second.result, err
}

// compareConfirmed compares a failed try with the base. It calls no failure old that the base had only once.
func (j *judgement) compareConfirmed(ctx context.Context, i int, after testreport.Report) (base baseline, s testreport.Summary, err error) {
	if base, err = j.baseline(ctx, i); err != nil {
		return base, s, err
	}
	if s, err = j.compare(ctx, base, after); err != nil || s.KnownFailures.Count == 0 || base.confirmed {
		return base, s, err
	}
	j.visit = nil
	if base, err = j.room.confirm(ctx, j.c.On.Base, j.c.Checks[:i+1], base); err != nil {
		return base, s, err
	}
	if fault := machineFault(base.result); fault != nil {
		return base, s, &ObstacleError{base.result}
	}
	s, err = j.compare(ctx, base, after)
	return base, s, err
}

// onlyOld reports that a try failed just as the base does. Another exit code may be that of another program.
func onlyOld(base baseline, t trial, s testreport.Summary) bool {
	return s.OnlyKnownFailures() && base.confirmed && base.result.Exit == t.result.Exit && !t.report.Truncated
}

// withOldFailures gives the result of a try in which only old failures are left.
func (j *judgement) withOldFailures(ctx context.Context, i int, t trial, s testreport.Summary) (run.CheckResult, error) {
	base, err := j.room.env.host.commits.Get(ctx, j.room.env.terms.Base)
	if err != nil {
		return t.result, err
	}
	result := t.result
	result.Old, result.Tests = true, summarize(s, t)
	result.Tests.KnownDigest = run.Digest(failureNames(t.report))
	result.Tests.Unacceptable = text.Line(testreport.HidesFailures(j.c.Checks[i].Run, base.Files, t.report))
	if j.c.OldFailures != RefuseOld && result.Tests.Unacceptable == "" && j.c.On.Base != j.room.env.terms.Base {
		if result.Tests.Unacceptable, err = j.brokenInThisRun(ctx, i, t); err != nil {
			return result, err
		}
	}
	switch {
	case j.c.OldFailures == AcceptOld && result.Tests.Unacceptable == "":
		result.Passed, result.Tail = true, text.Tail(result.Tail, passedTail)
	case j.c.OldFailures != RefuseOld:
		result.Obstacle = &run.Obstacle{Kind: run.OldFailures, Name: text.List(result.Tests.KnownFailures, 10)}
	}
	return result, nil
}

// brokenInThisRun says which of a try's failures the run's own base does not have, or is "".
// They may be old to this step, but the final gate would not accept them.
func (j *judgement) brokenInThisRun(ctx context.Context, i int, t trial) (string, error) {
	base, ran, err := j.room.baseline(ctx, j.room.env.terms.Base, j.c.Checks[:i+1], false)
	if ran {
		j.visit = nil
	}
	if err != nil {
		return "", err
	}
	s := testreport.Compare(base.report, t.report, testreport.Change{})
	if !base.report.Recognized() || !s.HasNewFailures() {
		return "", nil
	}
	return text.Line(text.List(summarize(s, t).Failures, 3)) + " did not fail when the run began", nil
}

// judgeTries judges a check that failed by the tests of both its tries.
func (j *judgement) judgeTries(ctx context.Context, i int, base baseline, first, second trial) (run.CheckResult, error) {
	change, err := j.readChange(ctx)
	if err != nil {
		return first.result, err
	}
	if first.verbose {
		second.report = first.report.WithVerdicts(second.report)
	}
	j.trials[j.c.Checks[i].Run] = second
	s := testreport.CompareTries(base.report, first.report, second.report, change)
	alone := testreport.Compare(base.report, second.report, change)
	recovered := second.result.Passed || onlyOld(base, second, alone)
	if recovered && s.HasNewFailures() && first.verbose {
		// A test of the change's own is flaky, or it cannot bear belay's variables. Only the second fails with them again.
		third, err := j.tryAfresh(ctx, i, true)
		if err != nil || !third.ended() {
			return third.result, err
		}
		j.trials[j.c.Checks[i].Run] = second
		if testreport.Compare(base.report, third.report, change).HasNewFailures() {
			alone.Flaky = s.NewFailures
			s = alone
		}
	}
	switch {
	case recovered && s.HasNewFailures():
		first.result.Tests = summarize(s, first)
		first.result.Tests.Unstable = first.result.Tests.Failures
		return first.result, nil
	case second.result.Passed:
		second.result.Tests, second.result.SecondTry = summarize(s, second), true
		return second.result, nil
	case recovered:
		second.result.SecondTry = true
		return j.withOldFailures(ctx, i, second, s)
	case !s.HasNewFailures() && alone.HasNewFailures():
		return j.thirdTry(ctx, i, base, s)
	}
	second.result.Tests = summarize(s, second)
	return second.result, nil
}

// thirdTry decides a check whose two tries failed in different tests. s names those as flaky.
func (j *judgement) thirdTry(ctx context.Context, i int, base baseline, s testreport.Summary) (run.CheckResult, error) {
	third, err := j.tryAfresh(ctx, i, true)
	if err != nil || !third.ended() {
		return third.result, err
	}
	alone, err := j.compare(ctx, base, third.report)
	if err != nil {
		return third.result, err
	}
	alone.Flaky = s.Flaky
	if onlyOld(base, third, alone) {
		return j.withOldFailures(ctx, i, third, alone)
	}
	third.result.Tests, third.result.SecondTry = summarize(alone, third), third.result.Passed
	return third.result, nil
}
