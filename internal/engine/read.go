package engine

import (
	"context"

	"belay/internal/backends"
	"belay/internal/inspect"
	"belay/internal/proposal"
	"belay/internal/receipt"
	"belay/internal/run"
)

// Load reads a run, named by a prefix of its id or by "" for the latest. It fails if the run does not verify.
func (e *Engine) Load(ctx context.Context, name string) (*run.Run, error) {
	return e.store.Load(ctx, name)
}

// Refresh brings a loaded run up to date.
func (e *Engine) Refresh(r *run.Run) error { return e.store.Refresh(r) }

// Await refreshes a run until done says so, or ctx ends.
func (e *Engine) Await(ctx context.Context, r *run.Run, done func(*run.Run) bool) error {
	return e.store.Await(ctx, r, done)
}

// Runs lists every run, newest first and redacted.
func (e *Engine) Runs() ([]run.Summary, error) { return e.Inspect().Runs() }

// AllRuns lists the runs of every repository that belay has worked in. It needs no repository of its own.
func (e *Engine) AllRuns(ctx context.Context) ([]inspect.Listed, error) {
	return inspect.AllRuns(ctx, e.Dirs.Cache, e.Repo)
}

// View is how a front end reads a run.
func (e *Engine) View(r *run.Run) *inspect.View { return e.Inspect().View(r) }

// Models says which models a run on some terms would use.
func (e *Engine) Models(ctx context.Context, t proposal.Terms) (proposal.ModelChoices, error) {
	return e.proposer.Models(ctx, t)
}

// Backends has the programs that run agents.
func (e *Engine) Backends() *backends.Registry { return e.backends }

// Inspect reads changes, logs, results and receipts.
func (e *Engine) Inspect() *inspect.Inspector {
	return &inspect.Inspector{
		Repo: e.Repo, Settings: &e.Settings, Store: e.store, Pool: e.pool, Secrets: e.secrets, Proposer: e.proposer, Rooms: e.rooms, Started: e.feed.started,
	}
}

// Verify checks a receipt against this clone.
func (e *Engine) Verify(ctx context.Context, r *receipt.Receipt, q inspect.VerifyQuery) (*receipt.Verification, error) {
	defer e.feed.flush()
	return e.Inspect().Verify(ctx, r, q)
}
