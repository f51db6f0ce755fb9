package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
)

// stopPatience is how long a command waits to see a driver let go.
const stopPatience = 15 * time.Second

// Pause asks the run's driver to stop at its next safe point. It does not wait.
func (e *Engine) Pause(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.store.Replay(name) // stopping is always safe, so it does not depend on the evidence
	if err != nil {
		return nil, err
	}
	return l.Run(), tellDriver(l, &run.Requested{})
}

// Stop interrupts the run, or one agent of it, and waits for that. Both can be resumed.
func (e *Engine) Stop(ctx context.Context, name, agent string) (*run.Run, error) {
	l, err := e.store.Replay(name)
	if err != nil {
		return nil, err
	}
	if agent == "" {
		return l.Run(), errors.Join(tellDriver(l, &run.Requested{Now: true}), e.awaitBriefly(ctx, l, func(r *run.Run) bool { return !r.Live }))
	}
	if l.Run().Live && slices.ContainsFunc(l.Run().Queue(), func(a run.QueuedAgent) bool { return a.ID == agent }) {
		return l.Run(), tellDriver(l, &run.Requested{Now: true, Agent: agent})
	}
	a, err := l.Run().FindAgent(agent)
	if err != nil {
		return nil, err
	}
	if a.State == run.AgentDone && a.Key != "" {
		return nil, problem.New(problem.Usage, "agent %q has already finished", agent)
	}
	err = l.Decide(func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Requested{Now: true, Agent: agent}}, r.RequireOpen()
	})
	if err != nil {
		return nil, err
	}
	return l.Run(), e.awaitBriefly(ctx, l, func(r *run.Run) bool { return !r.Live || a.Turn().Outcome != "" })
}

// tellDriver journals a request to the driver, if there is one.
func tellDriver(l *runstore.Ledger, request *run.Requested) error {
	if !l.Run().Live {
		return nil
	}
	return l.Record(request)
}

func (e *Engine) awaitBriefly(ctx context.Context, l *runstore.Ledger, done func(*run.Run) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopPatience,
		problem.New(problem.Paused, "the process that drives the run has been asked, but has not stopped yet").Then("belay status "+l.ID))
	defer cancel()
	return e.Await(ctx, l.Run(), done)
}

// Cancel ends a run for good. Its branch, and all saved work, stay.
func (e *Engine) Cancel(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.store.Replay(name)
	if err != nil {
		return nil, err
	}
	if l.Run().Cancelled != nil {
		return l.Run(), nil
	}
	if err := l.Run().RequireOpen(); err != nil {
		return nil, err
	}
	by, err := e.consent(ctx, consent.Person, consent.Question{Text: "Cancel run " + l.ID + " for good?", Command: "belay cancel " + l.ID})
	if err != nil {
		return nil, err
	}
	err = l.DecideDurably(func(r *run.Run) ([]run.Body, error) { return []run.Body{&run.Cancelled{By: by}}, r.RequireOpen() })
	if err != nil {
		return nil, err
	}
	return l.Run(), e.awaitBriefly(ctx, l, func(r *run.Run) bool { return !r.Live })
}
