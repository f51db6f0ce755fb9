package engine

import (
	"context"
	"errors"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
)

// persist drives, and with --wait sleeps through each usage limit.
func (d *driver) persist(ctx context.Context, asleep time.Time) error {
	for {
		if time.Now().Before(asleep) {
			if err := d.sleepUntil(ctx, asleep); err != nil {
				return err
			}
		}
		err := d.carry(ctx)
		if err != nil && ctx.Err() == nil && d.answeredMeanwhile() {
			continue
		}
		fault, ok := errors.AsType[*agent.Fault](err)
		if !ok || !d.bounds.Wait || fault.ResetsAt.IsZero() || d.paused() != nil {
			return err
		}
		if asleep = fault.ResetsAt.Add(time.Second); time.Now().After(asleep) {
			asleep = time.Now().Add(30 * d.Backoff)
		}
	}
}

// carry does all that needs no question.
func (d *driver) carry(ctx context.Context) error {
	if d.c.Unplanned() || d.bounds.Only == run.Plan {
		if goOn, err := d.planFirst(ctx); err != nil || !goOn {
			return err
		}
	}
	if err := d.recover(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case d.c.InPlace:
		err = d.prewalkInPlace(ctx)
	case d.c.Workflow != nil:
		err = d.runWorkflow(ctx)
	default:
		err = d.runPlan(ctx)
	}
	if err == nil {
		err = d.finalGate(ctx)
	}
	if err != nil {
		return err
	}
	var by string
	d.read(func(r *run.Run) {
		if by = d.standing(finalizingNeeds(r)); !r.Passed() || !finalizes(d.bounds) {
			by = ""
		} else if len(r.Gates) == 0 {
			by = "belay" // it landed nothing, so there is nothing to agree to
		}
	})
	if by == "" {
		return nil
	}
	return d.finalize(ctx, by, d.bounds.Merge)
}

// planFirst plans, and goes on only if approval needs no question.
func (d *driver) planFirst(ctx context.Context) (goOn bool, err error) {
	if err := d.plan(ctx); err != nil {
		return false, err
	}
	by := d.standing(FullAuthority)
	if by == "" || d.bounds.Only == run.Plan {
		return false, nil
	}
	err = d.decide(false, func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Approved{Digest: r.Digest, By: by}}, vetBounds(r, d.bounds)
	})
	if err != nil {
		return false, err
	}
	return true, d.adopt(ctx)
}

// recover finishes what a process that died had begun.
func (d *driver) recover(ctx context.Context) error {
	var approved bool
	d.read(func(r *run.Run) { approved = r.Approved() })
	if !approved {
		return problem.New(problem.Paused, "the plan was revised, and needs approval")
	}
	if err := d.pool.Salvage(ctx, run.Ref(d.id, "")); err != nil {
		return err
	}
	return d.syncBranch(ctx)
}

// finalGate judges the whole once every step is gated, and otherwise says what holds the run.
func (d *driver) finalGate(ctx context.Context) (err error) {
	var left, gates int
	d.read(func(r *run.Run) {
		left, gates, err = len(r.Steps)-len(r.Gates), len(r.Gates), holdUp(r, r.Steps)
		if d.c.Workflow != nil && r.Returned != nil {
			left, err = 0, nil // an edited script may no longer ask for every step
		}
	})
	switch {
	case err != nil:
		return err
	case left > 0 && d.bounds.Only != "":
		return bound("it is ready to go on")
	case left > 0:
		return bound("it reached the bound that was asked for, with %d of %d steps gated", gates, gates+left)
	case gates == 0:
		return nil
	}
	if err := d.runStep(ctx, run.FinalID); err != nil {
		return err
	}
	d.read(func(r *run.Run) { err = holdUp(r, []*run.Step{r.Final}) })
	return err
}
