package driver

import (
	"cmp"
	"context"
	"fmt"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
)

// runOnce plans, works, passes the final gate and finalizes, as far as it can.
func (d *Driver) runOnce(ctx context.Context) error {
	if d.contract.Unplanned() || d.bounds.Only == run.Plan {
		if goOn, err := d.planFirst(ctx); err != nil || !goOn {
			return err
		}
	}
	if err := d.recoverFromCrash(ctx); err != nil {
		return err
	}
	if err := d.takeOverCommits(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case len(d.bounds.Reland) > 0:
		return d.reland(ctx)
	case d.contract.InPlace:
		err = d.prewalkInPlace(ctx)
	case d.contract.Workflow != nil:
		err = d.config.RunWorkflow(ctx, d)
	default:
		err = d.runPlan(ctx)
	}
	if err == nil {
		err = d.finalGate(ctx)
	}
	if err != nil || !d.bounds.Finalizes() {
		return err
	}
	return d.finalizeUnasked(ctx)
}

// finalizeUnasked finalizes a run that has passed, if that needs no question.
func (d *Driver) finalizeUnasked(ctx context.Context) error {
	var passed, landed bool
	var need consent.Policy
	d.ledger.Read(func(r *run.Run) { passed, landed, need = r.Passed(), len(r.Gates) > 0, consent.ToFinalize(r) })
	by := cmp.Or(d.bounds.FinalizeBy, d.config.Consent.WithoutAsking(need).By)
	if !landed {
		by = "belay" // There is nothing to agree to.
	}
	if !passed || by == "" {
		return nil
	}
	return d.Finalize(ctx, by, d.ledger.Tip(), d.bounds.Merge)
}

// planFirst plans, and goes on only if approval needs no question.
func (d *Driver) planFirst(ctx context.Context) (goOn bool, err error) {
	if err := d.plan(ctx); err != nil {
		return false, err
	}
	by := d.config.Consent.WithoutAsking(consent.FullAuthority).By
	if by == "" || d.bounds.Only == run.Plan {
		return false, nil
	}
	err = d.ledger.Decide(func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Approved{Digest: r.Digest, By: by}}, proposal.VetBoundsFor(r, d.bounds)
	})
	d.adoptContract()
	return err == nil, err
}

// recoverFromCrash finishes what a process that died had begun. It refuses a run that is not approved.
func (d *Driver) recoverFromCrash(ctx context.Context) error {
	var approved bool
	d.ledger.Read(func(r *run.Run) { approved = r.Approved() })
	if !approved {
		return problem.New(problem.Paused, "the plan was revised, and needs approval")
	}
	if err := d.config.Machine.Pool.Salvage(ctx, run.Ref(d.ledger.ID, "")); err != nil {
		return fmt.Errorf("cannot save the work that an earlier process left: %w", err)
	}
	return d.ledger.SyncBranch(ctx)
}

// finalGate judges the whole once every step is gated, and otherwise says what holds the run.
func (d *Driver) finalGate(ctx context.Context) (err error) {
	var left, gates int
	d.ledger.Read(func(r *run.Run) {
		left, gates, err = len(r.Steps)-len(r.Gates), len(r.Gates), HeldSteps(r, r.Steps)
		if d.contract.Workflow != nil && r.Returned != nil {
			left, err = 0, nil // An edited script may no longer ask for every step.
		}
	})
	switch {
	case err != nil:
		return err
	case left > 0 && d.bounds.Only != "":
		return AtBound("it is ready to go on")
	case left > 0:
		return AtBound("it reached the bound that was asked for, with %d of %d steps gated", gates, gates+left)
	case gates == 0:
		return nil
	}
	if err := d.runStep(ctx, run.FinalID); err != nil {
		return err
	}
	d.ledger.Read(func(r *run.Run) { err = HeldSteps(r, []*run.Step{r.Final}) })
	return err
}
