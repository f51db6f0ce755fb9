package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/suggest"
)

// stopPatience is how long a command waits to see a driver let go.
const stopPatience = 15 * time.Second

// Pause asks the run's driver to stop at its next safe point. It does not wait.
func (e *Engine) Pause(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.replay(name) // stopping is always safe, so it does not depend on the evidence
	if err != nil {
		return nil, err
	}
	return l.r, l.request(&run.Requested{})
}

// Stop interrupts the run, or one agent of it, and waits for that. Both can be resumed.
func (e *Engine) Stop(ctx context.Context, name, agent string) (*run.Run, error) {
	l, err := e.replay(name)
	if err != nil {
		return nil, err
	}
	if agent == "" {
		return l.r, errors.Join(l.request(&run.Requested{Now: true}), l.awaitBriefly(ctx, func(r *run.Run) bool { return !r.Live }))
	}
	if l.r.Live && slices.ContainsFunc(l.r.Queue(), func(a run.QueuedAgent) bool { return a.ID == agent }) {
		return l.r, l.request(&run.Requested{Now: true, Agent: agent})
	}
	a, err := findAgent(l.r, agent)
	if err != nil {
		return nil, err
	}
	if a.State == run.AgentDone && a.Key != "" {
		return nil, problem.New(problem.Usage, "agent %q has already finished", agent)
	}
	err = l.decide(false, func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.Requested{Now: true, Agent: agent}}, unfinished(r)
	})
	if err != nil {
		return nil, err
	}
	return l.r, l.awaitBriefly(ctx, func(r *run.Run) bool { return !r.Live || a.Turn().Outcome != "" })
}

// request journals a word for the driver, if there is one.
func (l *ledger) request(request *run.Requested) error {
	if !l.r.Live {
		return nil
	}
	return l.record(request)
}

func (l *ledger) awaitBriefly(ctx context.Context, done func(*run.Run) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopPatience,
		problem.New(problem.Paused, "the process that drives the run has been asked, but has not stopped yet").Then("belay status "+l.id))
	defer cancel()
	return l.e.Await(ctx, l.r, done)
}

// Cancel ends a run for good. Its branch, and all saved work, stay.
func (e *Engine) Cancel(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.replay(name)
	if err != nil {
		return nil, err
	}
	if l.r.Cancelled != nil {
		return l.r, nil
	}
	if err := unfinished(l.r); err != nil {
		return nil, err
	}
	by, err := e.consent(ctx, person, Question{Text: "Cancel run " + l.id + " for good?", Command: "belay cancel " + l.id})
	if err != nil {
		return nil, err
	}
	err = l.decide(true, func(r *run.Run) ([]run.Body, error) { return []run.Body{&run.Cancelled{By: by}}, unfinished(r) })
	if err != nil {
		return nil, err
	}
	return l.r, l.awaitBriefly(ctx, func(r *run.Run) bool { return !r.Live })
}

func findAgent(r *run.Run, id string) (*run.Agent, error) {
	if a := r.Agent(id); a != nil {
		return a, nil
	}
	ids := make([]string, len(r.Agents))
	for i, a := range r.Agents {
		ids[i] = a.ID
	}
	return nil, problem.New(problem.Usage, "no agent %q has started in run %s%s", id, r.ID, suggest.Hint(id, ids))
}

func findStep(r *run.Run, id string) (*run.Step, error) {
	for _, s := range allSteps(r) {
		if s.ID == id {
			return s, nil
		}
	}
	return nil, problem.New(problem.Usage, "run %s has no step %q%s", r.ID, id, suggest.Hint(id, r.Plan().IDs()))
}

// allSteps lists the steps, and then the final gate.
func allSteps(r *run.Run) []*run.Step {
	return append(r.Steps[:len(r.Steps):len(r.Steps)], r.Final)
}

// stepsAt lists the steps that a test holds for, or the named one if it does.
func stepsAt(r *run.Run, id string, test func(*run.Step) bool) ([]*run.Step, error) {
	candidates := allSteps(r)
	if id != "" {
		s, err := findStep(r, id)
		if err != nil {
			return nil, err
		}
		candidates = []*run.Step{s}
	}
	var found []*run.Step
	for _, s := range candidates {
		if test(s) {
			found = append(found, s)
		}
	}
	return found, nil
}
