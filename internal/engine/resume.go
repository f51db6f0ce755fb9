package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/suggest"
)

// Order says how far, and on what terms, to carry a run.
type Order struct {
	Terms  Terms
	Bounds run.Bounds
	Detach bool // return once another process drives it
	DryRun bool // give the run as it would be, and change nothing
}

// Resume carries a run on from wherever it stands: it plans, asks for approval,
// works, and finalizes. It returns the run even with an error, if it found one.
func (e *Engine) Resume(ctx context.Context, name string, o Order) (*run.Run, error) {
	l, err := e.open(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.r.Finalized != nil && unfinished(l.r) != nil {
		if o.DryRun {
			return l.r, nil
		}
		return l.r, l.conclude(ctx, o.Bounds.Merge)
	}
	if err := l.prepareOrder(ctx, o); err != nil || o.DryRun {
		return l.r, err
	}
	return l.r, l.proceed(ctx, "", o)
}

// Start is Resume for a run that Propose has just made, on terms that it has settled.
func (e *Engine) Start(ctx context.Context, r *run.Run, o Order) error {
	if err := vetBounds(r, o.Bounds); err != nil {
		return err
	}
	return (&ledger{e: e, id: r.ID, r: r}).proceed(ctx, "", o)
}

// prepareOrder checks an order, and journals the revision that it implies.
func (l *ledger) prepareOrder(ctx context.Context, o Order) error {
	if err := errors.Join(unfinished(l.r), vetBounds(l.r, o.Bounds)); err != nil {
		return err
	}
	if l.r.Live {
		return errDriven(l.r)
	}
	c, err := l.reconsider(ctx, o.Terms)
	if err != nil {
		return err
	}
	const why = "its terms changed"
	if !o.DryRun {
		return l.revise(c, why)
	}
	bodies, err := revision(l.r, c, why)
	for _, body := range bodies {
		l.r.Apply(run.Event{Time: time.Now(), Kind: body.Kind(), Body: body})
	}
	return err
}

// VetBounds refuses bounds that no run could meet.
func VetBounds(b run.Bounds) error {
	if b.Steps < 0 || b.Parallel < 0 || b.Parallel > MaxParallel {
		return problem.New(problem.Usage, "--steps must be at least 1, and --parallel from 1 to %d", MaxParallel)
	}
	return nil
}

func vetBounds(r *run.Run, b run.Bounds) error {
	c := r.Contract
	switch {
	case b.Merge && r.Branch == "":
		return problem.New(problem.Usage, "this run lands nothing, so there is nothing to merge")
	case b.Merge && mergeable(len(c.Dirty) > 0, r.Onto) != nil:
		return mergeable(len(c.Dirty) > 0, r.Onto)
	}
	return cmp.Or(vetUntil(c, b.Until), VetBounds(b))
}

func vetUntil(c run.Contract, step string) error {
	switch {
	case step != "" && c.Workflow != nil:
		return problem.New(problem.Usage, "--until needs a plan; a workflow's steps are not known beforehand")
	case step != "" && !c.Unplanned() && !slices.Contains(c.Plan.IDs(), step):
		return problem.New(problem.Usage, "--until names %q, which is no step of the plan%s", step, suggest.Hint(step, c.Plan.IDs()))
	}
	return nil
}

// proceed gets the consent that is still needed, and drives. by is consent already given.
func (l *ledger) proceed(ctx context.Context, by string, o Order) (err error) {
	e, resume := l.e, o.command(l.id)
	if l.r.Contract.Unplanned() || o.Bounds.Only == run.Plan {
		if err := l.launch(ctx, "", o); err != nil || o.Detach || o.Bounds.Only == run.Plan || l.r.Approved() {
			return l.afterDriving(ctx, o, err)
		}
	}
	switch {
	case l.r.Passed():
		return l.conclude(ctx, o.Bounds.Merge)
	case !l.r.Approved():
		by, err = l.approve(ctx, resume)
	case by == "":
		by, err = e.consent(ctx, Trusted, Question{Text: "Go on with run " + l.id + "?", Command: resume})
	}
	if err != nil {
		return err
	}
	return l.afterDriving(ctx, o, l.launch(ctx, by, o))
}

// afterDriving asks about finalizing, if the driver could not take that for granted.
func (l *ledger) afterDriving(ctx context.Context, o Order, err error) error {
	if err != nil || o.Detach || !l.r.Passed() || l.r.Finalized != nil || !finalizes(o.Bounds) {
		return err
	}
	return l.conclude(ctx, o.Bounds.Merge)
}

func finalizes(b run.Bounds) bool { return b.Only == "" || b.Only == run.Land }

func (l *ledger) launch(ctx context.Context, by string, o Order) error {
	if err := l.e.preflight(ctx, l.r.Contract); err != nil {
		return err
	}
	if o.Detach {
		return l.detach(ctx, &run.Granted{By: by, Yes: l.e.Yes, Bounds: o.Bounds})
	}
	var asleep time.Time
	if l.r.Stop != nil && o.Bounds.Wait {
		asleep = l.r.Stop.ResetsAt
	}
	return l.drive(ctx, by, o.Bounds, func(d *driver, ctx context.Context) error { return d.persist(ctx, asleep) })
}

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
	return true, d.decide(false, func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Approved{Digest: r.Digest, By: by}}, vetBounds(r, d.bounds)
	})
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
