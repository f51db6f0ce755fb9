package driver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"belay/internal/attempt"
	"belay/internal/problem"
	"belay/internal/run"
)

// review has every reviewer judge the step's latest attempt. Several work at once, and each one's
// opinion is journaled as it comes, so that a resume asks only those that have not answered.
func (d *Driver) review(ctx context.Context, step run.Step) error {
	judges, a := d.contract.Judges(), step.Last()
	if len(judges) == 1 {
		return d.judge(ctx, step, 0, func(review *run.Reviewed) run.Body { return a.ApplyDispute(review) })
	}
	errs := make([]error, len(judges))
	var turns sync.WaitGroup
	for index, judge := range judges {
		if id := run.JudgeID(step.ID, index); a.OpinionOf(id, judge) == nil {
			turns.Go(func() {
				errs[index] = d.judge(ctx, step, index, func(review *run.Reviewed) run.Body {
					return &run.Opinion{Agent: id, Judge: judge, Review: *review}
				})
			})
		}
	}
	turns.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return d.ledger.Decide(func(r *run.Run) ([]run.Body, error) {
		now := r.Step(step.ID).Last()
		opinions := make([]*run.Opinion, len(judges))
		for index, judge := range judges {
			if now != nil && now.Number == a.Number {
				opinions[index] = now.OpinionOf(run.JudgeID(step.ID, index), judge)
			}
		}
		if slices.Contains(opinions, nil) {
			return nil, nil // The attempt is no longer the latest.
		}
		return []run.Body{a.ApplyDispute(run.Combine(opinions))}, nil
	})
}

// judge runs the turn of the reviewer at index in Contract.Judges, and journals the event that toEvent makes of its review.
func (d *Driver) judge(ctx context.Context, step run.Step, index int, toEvent func(*run.Reviewed) run.Body) (err error) {
	id, number, session := run.JudgeID(step.ID, index), step.Last().Number, step.ID
	if index > 0 {
		session = id // A further reviewer needs a clean room of its own.
		defer func() { err = errors.Join(err, d.executor.Finish(session, attempt.Standing{})) }()
	}
	err = d.operate(ctx, operation{
		start: run.TurnStarted{Agent: id, Role: run.Reviewer, Step: step.ID, Attempt: number},
		try: func(ctx context.Context, _ tryInfo, report attempt.Reporter) (attempt.Result, error) {
			var review attempt.Review
			d.ledger.Read(func(r *run.Run) { review = reviewRequest(r, step, index) })
			return d.executor.Execute(ctx, attempt.Request{Terms: d.terms, Step: session, Review: &review}, report)
		},
		evidence: func(_ context.Context, result attempt.Result) ([]run.Body, error) {
			result.Reviewed.Step, result.Reviewed.Attempt = step.ID, number
			return []run.Body{toEvent(result.Reviewed)}, nil
		},
	})
	if unusable, ok := errors.AsType[*attempt.UnusableError](err); ok {
		return localError{problem.New(problem.Paused, "step %q could not be reviewed: %w", step.ID, unusable).
			Then(d.command("logs")+" --agent "+id, d.command("resume"))}
	}
	return err
}
