package driver

import (
	"cmp"
	"context"
	"fmt"

	"belay/internal/attempt"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
)

// Finalize signs the receipt of a run that has passed, and hands its branch to the user.
// by says how they agreed to that for the commit tip. With merge, their own branch is moved first.
func (d *Driver) Finalize(ctx context.Context, by string, tip git.Hash, merge bool) (err error) {
	agreed := func(r *run.Run) error {
		if !r.Passed() || r.Tip() != tip {
			return problem.New(problem.Paused, "the run changed while you were looking at it")
		}
		return nil
	}
	var done, gated, merged bool
	d.ledger.Read(func(r *run.Run) {
		done, gated, merged, err = r.Finalized != nil, len(r.Gates) > 0, r.Merged != nil, agreed(r)
	})
	if err != nil {
		return err
	}
	d.config.Machine.Backends.Retire()
	if !done && d.contract.FollowUp != nil {
		if err := d.moveFollowedBranch(ctx); err != nil {
			return err
		}
	}
	if merge && gated && !merged {
		if err := cmp.Or(d.lander.Merge(ctx), d.executor.Finish(run.FinalID, attempt.Standing{})); err != nil {
			return err
		}
	}
	if done && merge {
		return d.renewReceipt(ctx)
	}
	if done {
		return nil
	}
	finalized := &run.Finalized{By: by}
	if gated {
		if finalized.Receipt, err = d.storeReceipt(ctx, by); err != nil {
			return err
		}
	}
	return d.ledger.DecideDurably(func(r *run.Run) ([]run.Body, error) { return []run.Body{finalized}, cmp.Or(r.RequireOpen(), agreed(r)) })
}

// renewReceipt signs a finalized run again if its merge ran the checks, so that other clones accept that merge too.
func (d *Driver) renewReceipt(ctx context.Context) error {
	var by string
	var checked bool
	d.ledger.Read(func(r *run.Run) { by, checked = r.Finalized.By, r.AwaitsRenewal() })
	if !checked {
		return nil
	}
	// The user's branch has moved by now, and an interrupt must not leave the receipt's ref and the journal disagreeing.
	blob, err := d.storeReceipt(context.WithoutCancel(ctx), by)
	if err != nil {
		return err
	}
	return d.ledger.DecideDurably(func(*run.Run) ([]run.Body, error) { return []run.Body{&run.ReceiptRenewed{Receipt: blob}}, nil })
}

// storeReceipt signs the run's evidence, and keeps it under a ref.
func (d *Driver) storeReceipt(ctx context.Context, by string) (blob git.Hash, err error) {
	signer, err := d.config.Store.Signer()
	if err != nil {
		return "", err
	}
	if err := d.ledger.Record(d.meter.tick()); err != nil {
		return "", err
	}
	var statement receipt.Statement
	d.ledger.Read(func(r *run.Run) { statement = receipt.Build(r, d.redactor, install.Version, by) })
	envelope, err := receipt.Sign(statement, signer)
	if err != nil {
		return "", err
	}
	repo := d.config.Machine.Repo
	if blob, err = repo.WriteBlob(ctx, envelope); err == nil {
		err = repo.UpdateRefs(ctx, git.RefUpdate{Name: run.Ref(d.ledger.ID, "receipt"), New: blob, Force: true})
	}
	if err != nil {
		return "", fmt.Errorf("cannot store the receipt: %w", err)
	}
	return blob, nil
}
