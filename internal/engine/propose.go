package engine

import (
	"context"
	"time"

	"belay/internal/proposal"
	"belay/internal/run"
)

// Propose stores a new run, which then needs approval. If the planner is to
// supply its steps, that is the first thing that Resume does.
func (e *Engine) Propose(ctx context.Context, req proposal.Request) (*run.Run, error) {
	created, err := e.proposer.Draft(ctx, req, e.Yes)
	if err != nil {
		return nil, err
	}
	l, err := e.store.Create(func(id string) *run.Created {
		created.Branch = e.proposer.BranchName(created.Contract, id)
		return created
	})
	if err != nil {
		return nil, err
	}
	e.Flush()
	return l.Run(), nil
}

// Preview is the run that Propose would store. It has no id, and stores nothing.
func (e *Engine) Preview(ctx context.Context, req proposal.Request) (*run.Run, error) {
	created, err := e.proposer.Draft(ctx, req, false)
	if err != nil {
		return nil, err
	}
	r := run.New("")
	r.Apply(run.Event{Time: time.Now(), Kind: created.Kind(), Body: created})
	return r, nil
}
