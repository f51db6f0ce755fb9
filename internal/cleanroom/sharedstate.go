package cleanroom

import (
	"context"

	"belay/internal/run"
)

// judgeSharedFailure is judgeFailure where checks share a service or a directory, such as a database.
// If the base passed earlier and now fails as the change does, what they share is the cause, and no repair can mend it.
// The base's new result is not stored, since it says nothing about the base's code.
func (j *judgement) judgeSharedFailure(ctx context.Context, i int, first trial) (run.CheckResult, error) {
	e := j.room.env
	on, err := e.baseSubject(ctx, j.c.On.Base)
	if err != nil {
		return first.result, err
	}
	earlier, _ := e.reports.get(e.baselineKey(on.Tree, j.c.Checks[i]))
	result, err := j.judgeFailure(ctx, i, first)
	failed := j.trials[j.c.Checks[i].Run]
	if err != nil || !earlier.result.Passed || result.Passed || result.Obstacle != nil || !failed.ended() {
		return result, err
	}
	j.visit = nil
	trials, err := j.room.tryBase(ctx, on, j.c.Checks[:i+1], true, false)
	if err != nil || trials[i].result.Passed || !trials[i].ended() {
		return result, err
	}
	if now := trials[i]; now.report.Recognized() && failed.report.Recognized() {
		if s, err := j.compare(ctx, baseline{trial: now}, failed.report); err != nil || s.KnownFailures.Count == 0 {
			return result, err
		}
	}
	result.Obstacle = &run.Obstacle{Kind: run.SharedState}
	return result, nil
}
