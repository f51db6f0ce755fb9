package engine

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/driver"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/scripthost"
)

// launch drives a run on an order, here or in a detached process. by says how the user consented.
func (e *Engine) launch(ctx context.Context, l *runstore.Ledger, by string, o Order) error {
	if err := e.preflight(ctx, l.Run()); err != nil {
		return err
	}
	grant := &run.Granted{By: by, Yes: e.Yes, Bounds: o.Bounds}
	if o.Detach {
		return e.detach(ctx, l, grant)
	}
	return e.driveGranted(ctx, l, grant)
}

// driveGranted does in this process what a grant allows.
func (e *Engine) driveGranted(ctx context.Context, l *runstore.Ledger, grant *run.Granted) error {
	var wakeAt time.Time
	if stop := l.Run().Stop; stop != nil && grant.Bounds.Wait {
		wakeAt = stop.ResetsAt
	}
	return e.drive(ctx, l, grant.By, grant.Bounds, func(ctx context.Context, d *driver.Driver) error {
		if grant.Finalize != "" {
			return d.Finalize(ctx, grant.By, grant.Finalize, grant.Bounds.Merge)
		}
		return d.RunWithWaits(ctx, wakeAt)
	})
}

// drive calls work with the run's driver, and returns once all of its updates have been shown.
func (e *Engine) drive(ctx context.Context, l *runstore.Ledger, by string, bounds run.Bounds, work func(context.Context, *driver.Driver) error) error {
	defer e.feed.flush()
	return driver.Drive(ctx, driver.Config{
		Store: e.store, Proposer: e.proposer, Consent: e.consentSource(), Backoff: e.Backoff, Observe: e.feed.activity,
		Machine:     attempt.Machine{Repo: e.Repo, Pool: e.pool, Rooms: e.rooms, Backends: e.backends, Commits: e.commits, Secrets: e.secrets},
		RunWorkflow: func(ctx context.Context, d *driver.Driver) error { return scripthost.Run(ctx, d, e.Repo, e.proposer) },
	}, l, by, bounds, work)
}

// preflight finds, before any work, a backend that is missing, logged out or sends code
// elsewhere than was approved, a sandbox that cannot start, and a key that cannot sign.
func (e *Engine) preflight(ctx context.Context, r *run.Run) error {
	c := r.Contract
	var g errgroup.Group
	for _, approved := range []agent.Info{c.Backend, c.ReviewBackend} {
		g.Go(func() error {
			now, err := e.backends.Describe(ctx, approved.Name)
			if err == nil && now.Provider != approved.Provider {
				return problem.New(problem.Paused, "the model provider is now %q, but the plan has %q; that change needs approval",
					now.Provider, approved.Provider).Then("belay resume " + r.ID)
			}
			return err
		})
	}
	g.Go(func() error { _, _, err := e.rooms.Confiner(ctx, c.Sandbox); return err })
	g.Go(func() error { _, err := e.store.Signer(); return err })
	return g.Wait()
}
