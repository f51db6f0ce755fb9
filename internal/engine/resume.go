package engine

import (
	"context"
	"errors"
	"time"

	"belay/internal/run"
	"belay/internal/text"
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
		by, err = e.consent(ctx, Trusted, Question{Text: "Go on with run " + l.id + "?", Details: []string{"Goal: " + text.Clip(l.r.Contract.Plan.Goal, 200)}, Command: resume})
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
