package driver

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/ctxutil"
	"belay/internal/run"
)

// runStep goes on until the step is gated, blocked or waiting, or may do no more.
func (d *Driver) runStep(ctx context.Context, id string) (err error) {
	defer func() {
		d.trains.Forget(id)
		var how attempt.Standing
		step, _ := d.ledger.Step(id)
		if step.Last() != nil {
			how.LastRef = step.Last().Ref
		}
		if step.Gate != nil {
			how.GatedTree = step.Gate.Tree
		}
		err = cmp.Or(err, d.executor.Finish(id, how))
	}()
	for {
		step, stage := d.ledger.Step(id)
		if !permits(d.bounds, stage) || stage == run.Work && step.Assignment.State == run.Editing {
			return nil
		}
		switch stage {
		case run.Check, run.Review:
			d.trains.Expect(id)
		case run.Work:
			d.trains.Forget(id)
		}
		err := d.control.paused()
		if err == nil {
			slog.Debug("stage", "run", d.ledger.ID, "step", id, "stage", stage)
			err = d.advance(ctx, step, stage)
		}
		// A step that gave up its place and then failed to land must wait for the scheduler to give it another.
		if _, gaveUp := d.gaveUpPlace.Load(id); err != nil || gaveUp || id == run.FinalID && stage == run.Land {
			return ctxutil.CauseOr(ctx, d.explainStepError(id, err))
		}
	}
}

// advance carries out one stage, and journals its result.
func (d *Driver) advance(ctx context.Context, step run.Step, stage run.Stage) error {
	switch {
	case stage == run.Work && step.Assignment.State == run.HandedIn:
		return d.collect(ctx, step)
	case stage == run.Work && d.contract.Backend.Name == run.Manual:
		return d.assign(ctx, step)
	case stage == run.Work:
		return d.work(ctx, step)
	case stage == run.Retake && step.ID == run.FinalID:
		return d.snapshotBranch(ctx)
	case stage == run.Retake:
		return d.retake(ctx, step)
	case stage == run.Check:
		return d.check(ctx, step)
	case stage == run.Review:
		return d.review(ctx, step)
	case step.ID == run.FinalID:
		return d.ledger.Record(&run.Passed{Commit: step.Last().Commit})
	}
	if len(d.contract.Plan.Steps) == 1 && step.Last().Base == d.ledger.Tip() {
		d.config.Machine.Backends.Retire() // No agent is likely to be needed again.
	}
	return d.lander.Land(ctx, step)
}

// execute sends the executor a request for a stage that has no agent's turn.
func (d *Driver) execute(ctx context.Context, step string, req attempt.Request) (attempt.Result, error) {
	req.Terms, req.Step = d.terms, step
	return d.executor.Execute(ctx, req, func(attempt.Progress) error { return nil })
}

func (d *Driver) work(ctx context.Context, step run.Step) error {
	number := step.NextAttempt()
	err := d.operate(ctx, operation{
		start: run.TurnStarted{Agent: step.ID, Role: run.Worker, Step: step.ID, Attempt: number},
		try: func(ctx context.Context, t tryInfo, report attempt.Reporter) (attempt.Result, error) {
			var work attempt.Work
			d.ledger.Read(func(r *run.Run) { work = workRequest(r, r.Step(step.ID).Copy()) })
			work.Change.Task.Interrupted, work.Forget = t.interrupted, t.contextFull
			return d.executor.Execute(ctx, attempt.Request{Terms: d.terms, Step: step.ID, Work: &work}, report)
		},
		evidence: func(_ context.Context, result attempt.Result) ([]run.Body, error) {
			return []run.Body{&run.Worked{Step: step.ID, Attempt: number, Snapshot: *result.Snapshot, Question: result.Question}}, nil
		},
	})
	if errors.Is(err, agent.ErrNoHandoff) {
		return d.ledger.Record(&run.Failed{Step: step.ID, Attempt: number, Why: err.Error()})
	}
	return err
}

func (d *Driver) change(step run.Step) (c attempt.Change) {
	d.ledger.Read(func(r *run.Run) { c = changeRequest(r, step) })
	return c
}

// assign hands the step's worktree to a person.
func (d *Driver) assign(ctx context.Context, step run.Step) error {
	result, err := d.execute(ctx, step.ID, attempt.Request{Assign: new(d.change(step))})
	if err != nil {
		return err
	}
	result.Assigned.Step, result.Assigned.Attempt = step.ID, step.NextAttempt()
	return d.ledger.Record(result.Assigned)
}

// collect snapshots what a person has submitted.
func (d *Driver) collect(ctx context.Context, step run.Step) error {
	result, err := d.execute(ctx, step.ID, attempt.Request{Collect: &attempt.Collect{Change: d.change(step), Base: step.Assignment.Base}})
	if err != nil {
		return err
	}
	return d.ledger.Record(&run.Worked{Step: step.ID, Attempt: step.NextAttempt(), Snapshot: *result.Snapshot})
}
