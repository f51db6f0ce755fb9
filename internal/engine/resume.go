package engine

import (
	"context"
	"errors"
	"time"

	"belay/internal/consent"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Order says how far, and on what terms, to carry a run.
type Order struct {
	Terms  proposal.Terms
	Bounds run.Bounds
	Detach bool // return once another process drives it
	DryRun bool // give the run as it would be, and change nothing
}

// Resume carries a run on from wherever it stands: it plans, asks for approval,
// works, and finalizes. It returns the run even with an error, if it found one.
func (e *Engine) Resume(ctx context.Context, name string, o Order) (*run.Run, error) {
	l, err := e.store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.Run().Finalized != nil && !l.Run().IsOpen() {
		if o.DryRun {
			return l.Run(), nil
		}
		return l.Run(), e.conclude(ctx, l, o)
	}
	if err := e.prepareOrder(ctx, l, o); err != nil || o.DryRun {
		return l.Run(), err
	}
	return l.Run(), e.proceed(ctx, l, "", o)
}

// Start is Resume for a run that Propose has just made, whose terms are already in its contract.
func (e *Engine) Start(ctx context.Context, r *run.Run, o Order) error {
	if err := proposal.VetBoundsFor(r, o.Bounds); err != nil {
		return err
	}
	return e.proceed(ctx, e.store.Ledger(r), "", o)
}

// prepareOrder checks an order, and journals the revision that it implies.
func (e *Engine) prepareOrder(ctx context.Context, l *runstore.Ledger, o Order) error {
	if err := errors.Join(l.Run().RequireOpen(), proposal.VetBoundsFor(l.Run(), o.Bounds)); err != nil {
		return err
	}
	if l.Run().Live {
		return runstore.DrivenError(l.Run())
	}
	c, err := e.proposer.Reconsider(ctx, l.Run().Contract, o.Terms)
	if err != nil {
		return err
	}
	const why = "its terms changed"
	if !o.DryRun {
		return e.revise(l, c, why)
	}
	bodies, err := proposal.Revision(l.Run(), c, why)
	for _, body := range bodies {
		l.Run().Apply(run.Event{Time: time.Now(), Kind: body.Kind(), Body: body})
	}
	return err
}

// proceed gets the consent that is still needed, and drives. by is consent already given.
func (e *Engine) proceed(ctx context.Context, l *runstore.Ledger, by string, o Order) (err error) {
	resume := o.command(l.ID)
	if l.Run().Contract.Unplanned() || o.Bounds.Only == run.Plan {
		if err := e.launch(ctx, l, "", o); err != nil || o.Detach || o.Bounds.Only == run.Plan || l.Run().Approved() {
			return e.afterDriving(ctx, l, o, err)
		}
	}
	switch {
	case l.Run().Passed():
		return e.conclude(ctx, l, o)
	case !l.Run().Approved():
		by, err = e.approve(ctx, l, resume)
	case by == "":
		by, err = e.consent(ctx, consent.Trusted, consent.Question{Text: "Go on with run " + l.ID + "?", Details: []string{"Goal: " + text.Clip(l.Run().Contract.Plan.Goal, 200)}, Command: resume})
	}
	if err != nil {
		return err
	}
	return e.afterDriving(ctx, l, o, e.launch(ctx, l, by, o))
}

// afterDriving asks about finalizing, if the driver could not take that for granted.
func (e *Engine) afterDriving(ctx context.Context, l *runstore.Ledger, o Order, err error) error {
	if err != nil || o.Detach || !l.Run().Passed() || l.Run().Finalized != nil || !o.Bounds.Finalizes() {
		return err
	}
	return e.conclude(ctx, l, o)
}
