package driver

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
)

// inPlaceID is the one agent of a prewalk in place.
const inPlaceID = "prewalk"

// prewalkInPlace runs one prewalk in the user's own checkout. Nothing is checked, reviewed or committed.
func (d *Driver) prewalkInPlace(ctx context.Context) error {
	before, err := d.config.Machine.Repo.SnapshotCheckout(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the checkout: %w", err)
	}
	if err := d.saveCheckout(ctx, before); err != nil {
		return err
	}
	c := d.contract
	err = d.operate(ctx, operation{
		start: run.TurnStarted{Agent: inPlaceID, Role: run.Worker},
		try: func(ctx context.Context, t tryInfo, report attempt.Reporter) (attempt.Result, error) {
			req := attempt.CheckoutEdit{
				Terms: d.terms, Agent: inPlaceID, Backend: c.Backend.Name, Before: before,
				Prompt: prompt.Plain(c.Plan.Goal, "", c.Suffix), Model: c.Prewalk.Executor,
			}
			thread, handedOff := d.inPlaceProgress()
			if !t.contextFull {
				req.Thread = thread
			}
			if !handedOff {
				req.Model, req.Handoff = c.Prewalk.Planner, &attempt.Handoff{Executor: c.Prewalk.Executor, Nudges: c.Prewalk.Nudges}
			}
			return d.local.EditCheckout(ctx, req, report)
		},
		evidence: func(_ context.Context, result attempt.Result) ([]run.Body, error) {
			return []run.Body{&run.Returned{Result: result.Answer}}, nil
		},
	})
	if errors.Is(err, agent.ErrNoHandoff) {
		return problem.New(problem.Blocked, "%w", err).Then(d.command("logs"), d.command("resume")+" --max-ops 10")
	}
	return err
}

// saveCheckout keeps the tree of the user's files as it was before the run's first turn, and says where.
func (d *Driver) saveCheckout(ctx context.Context, tree git.Hash) error {
	repo, ref := d.config.Machine.Repo, run.Ref(d.ledger.ID, "checkout")
	saved, err := repo.Lookup(ctx, ref)
	if err == nil && saved == "" {
		err = repo.UpdateRefs(ctx, git.RefUpdate{Name: ref, New: tree})
	}
	if err != nil {
		return fmt.Errorf("cannot save the checkout before it is edited: %w", err)
	}
	return d.ledger.Record(&run.Noted{Text: "your files are saved; to get one back: git restore --source " + ref + " FILE"})
}

// inPlaceProgress is how far earlier turns got, in this process or another.
func (d *Driver) inPlaceProgress() (thread string, handedOff bool) {
	d.ledger.Read(func(r *run.Run) {
		for _, e := range r.Events {
			switch b := e.Body.(type) {
			case *run.TurnStarted:
				thread = b.Thread
			case *run.HandedOff:
				handedOff = true
			}
		}
	})
	return thread, handedOff
}
