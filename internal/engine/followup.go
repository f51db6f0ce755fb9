package engine

import (
	"context"
	"time"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
)

// GateRequest describes existing work to check and review.
type GateRequest = proposal.GateRequest

// parentFor gives the newest finalized run on the same branch as the named one.
// It first offers to finalize a named run that needs nothing else.
func (e *Engine) parentFor(ctx context.Context, name string, o Order) (*run.Run, error) {
	l, err := e.store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	if r := l.Run(); r.Passed() && r.IsOpen() && !o.DryRun {
		if err := e.conclude(ctx, l, Order{}); err != nil {
			return nil, err
		}
	}
	named := l.Run()
	latest, err := e.store.LatestOn(ctx, named.Branch)
	switch {
	case err != nil || latest != nil:
		return latest, err
	case named.IsOpen() && named.Finalized == nil:
		return nil, problem.New(problem.Usage, "run %s has no receipt yet: it is %s", named.ID, named.Summary().State).Then(named.Summary().Next...)
	}
	return nil, problem.New(problem.Usage, "run %s ended without a receipt", named.ID).Then("belay runs")
}

// Amend starts a run that adds one gated commit to the branch of the named one. The request's goal says what to
// change, and the rest of it adds to what that run had. Like Rebase and Gate, it gives the new run even with an error, if it made one.
func (e *Engine) Amend(ctx context.Context, name string, req proposal.Request, o Order) (*run.Run, error) {
	parent, err := e.parentFor(ctx, name, o)
	if err != nil {
		return nil, err
	}
	req.Terms = o.Terms
	created, err := e.proposer.DraftAmendment(ctx, proposal.FollowUp{Parent: parent, Request: req}, "")
	if err != nil {
		return nil, err
	}
	return e.follow(ctx, created, "", o)
}

// Rebase starts a run that moves the named one's branch onto a revision, by default its target's tip.
func (e *Engine) Rebase(ctx context.Context, name, onto string, o Order) (*run.Run, error) {
	parent, err := e.parentFor(ctx, name, o)
	if err != nil {
		return nil, err
	}
	created, err := e.proposer.DraftRebase(ctx, proposal.FollowUp{Parent: parent, Request: proposal.Request{Terms: o.Terms}}, onto)
	if err != nil {
		return nil, err
	}
	return e.follow(ctx, created, "", o)
}

// Gate starts a run that checks and reviews existing work.
func (e *Engine) Gate(ctx context.Context, req GateRequest, o Order) (*run.Run, error) {
	created, err := e.proposer.DraftGate(ctx, req, o.Terms, e.store.LatestOn)
	if err != nil {
		return nil, err
	}
	return e.follow(ctx, created, "", o)
}

// follow stores a follow-up, and carries it on. With approvedBy it asks nothing.
func (e *Engine) follow(ctx context.Context, created *run.Created, approvedBy string, o Order) (*run.Run, error) {
	if approvedBy != "" && consent.Supervised() {
		return nil, problem.New(problem.Paused, "an agent that belay supervises cannot approve a run")
	}
	preview := run.New("")
	preview.Apply(run.Event{Time: time.Now(), Kind: created.Kind(), Body: created})
	if err := proposal.VetBoundsFor(preview, o.Bounds); err != nil {
		return nil, err
	}
	if o.DryRun {
		return preview, nil
	}
	branch := created.Branch
	l, err := e.store.Create(func(id string) *run.Created {
		if branch == "" {
			created.Branch = e.proposer.BranchName(created.Contract, id)
		}
		return created
	})
	if err != nil {
		return nil, err
	}
	e.Flush()
	if err := l.SyncBranch(ctx); err != nil { // This keeps the existing commits under the run's refs.
		return l.Run(), err
	}
	if approvedBy == "" {
		return l.Run(), e.proceed(ctx, l, "", o)
	}
	err = l.Decide(func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Approved{Digest: created.Digest, By: approvedBy}}, r.RequireOpen()
	})
	if err != nil {
		return l.Run(), err
	}
	o.Bounds.FinalizeBy = approvedBy
	return l.Run(), e.launch(ctx, l, approvedBy, o)
}
