package cleanroom

import (
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/testreport"
)

// Check runs checks once each, up to the first failure, and compares nothing with a base. A check also passes if it
// fails only in the known failures that one of the accepted results has. If the change makes setup fail, that is the only result.
func (r *Room) Check(ctx context.Context, on Subject, checks []plan.Check, accepted run.Results) (run.Results, error) {
	checked, err := r.Judge(ctx, Case{On: on, Checks: checks, once: true, accepted: accepted})
	if err != nil {
		return nil, err
	}
	return checked.Results, nil
}

// excuse gives a failed try's result. It has passed if an accepted result of the same command had all of its failures.
func excuse(t trial, accepted run.Results) run.CheckResult {
	result, failures := t.result, failureNames(t.report)
	result.Tests = summarize(testreport.Summarize(t.report), t)
	for _, was := range accepted {
		if !was.Passed || was.Command != result.Command || was.Exit != result.Exit || was.Tests == nil || len(failures) == 0 || t.report.Truncated {
			continue
		}
		isNew := func(name string) bool { return !slices.Contains(was.Tests.KnownFailures, name) }
		if was.Tests.KnownDigest == run.Digest(failures) || !slices.ContainsFunc(failures, isNew) {
			result.Passed, result.Old = true, true
			result.Tests = summarize(testreport.Compare(t.report, t.report, testreport.Change{}), t)
		}
	}
	return result
}
