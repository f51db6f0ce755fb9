package engine

import (
	"context"

	"belay/internal/proposal"
	"belay/internal/pullrequest"
	"belay/internal/run"
)

// roundWorker does the rounds of a pull request as amendments and rebases.
type roundWorker struct{ engine *Engine }

// Start is Amend or Rebase under an approval that was given up front. It asks nothing and finalizes the run,
// whose scope and network are at most the parent's, and whose budget is the one that was approved for the rounds.
func (w roundWorker) Start(ctx context.Context, task pullrequest.Task) error {
	e := w.engine
	parent, err := e.store.Load(ctx, task.Parent)
	if err != nil {
		return err
	}
	b := task.Budget
	parent.Contract.Budget = b
	terms := proposal.Terms{Ops: b.Ops, Repairs: &b.Repairs, Tokens: b.Tokens, Time: b.Time()}
	req := proposal.FollowUp{Parent: parent, Request: proposal.Request{Goal: task.Text, Terms: terms}, Capped: true}
	var created *run.Created
	if task.Onto != "" {
		created, err = e.proposer.DraftRebase(ctx, req, string(task.Onto))
	} else {
		created, err = e.proposer.DraftAmendment(ctx, req, task.Evidence)
	}
	if err != nil {
		return err
	}
	_, err = e.follow(ctx, created, task.ApprovedBy, Order{Bounds: run.Bounds{Wait: true}})
	return err
}

func (w roundWorker) Continue(ctx context.Context, id, approvedBy string) error {
	l, err := w.engine.store.OpenUnfinished(ctx, id)
	if err != nil || !l.Run().Approved() { // A revision waits for the person who made it.
		return err
	}
	return w.engine.launch(ctx, l, approvedBy, Order{Bounds: run.Bounds{Wait: true, FinalizeBy: approvedBy}})
}

func (w roundWorker) Abandon(ctx context.Context, id, approvedBy string) error {
	l, err := w.engine.store.Replay(id)
	if err != nil {
		return err
	}
	return l.DecideDurably(func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Cancelled{By: approvedBy}}, r.RequireOpen()
	})
}
