package engine

import (
	"context"
	"errors"
	"slices"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Retry names what to try again. With neither a step nor an agent, it is all that is blocked or failed.
type Retry struct {
	Step, Agent, Note string
}

// Retry gives blocked steps a fresh allowance, or runs a workflow's agents again, and then resumes.
func (e *Engine) Retry(ctx context.Context, name string, what Retry, o Order) (*run.Run, error) {
	l, err := e.openUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	live := l.r.Live
	if _, err := retryOf(l.r, what); err != nil {
		return nil, err
	}
	if !live || !o.Terms.isZero() {
		if err := l.prepareOrder(ctx, o); err != nil {
			return l.r, err
		}
	}
	retried, err := retryOf(l.r, what)
	if err != nil || o.DryRun {
		return l.r, err
	}
	// A policy that allows retries does not enlarge the budget.
	need := Trusted
	if l.r.Ops+2 > l.r.MaxOps() {
		need = FullAuthority
	}
	command := "belay retry " + l.id + flagWith("--step", what.Step) + flagWith("--agent", what.Agent) + flagWith("--note", what.Note) + o.flags()
	q := Question{Text: "Try " + text.List(slices.Concat(retried.Steps, retried.Agents), 5) + " again?", Command: command}
	if o.Terms.Ops > 0 {
		retried.Ops = 0
	} else {
		q.Details = []string{"That adds " + text.Count(retried.Ops, "operation") + " to the budget."}
	}
	if len(retried.Steps)+len(retried.Agents) > 0 {
		if retried.By, err = e.consent(ctx, need, q); err != nil {
			return l.r, err
		}
		if retried.By == "policy "+string(Trusted) {
			retried.Ops = 0
		}
		if !l.r.Approved() { // first, so that the operations are added to the cap that holds
			if _, err := l.approve(ctx, command); err != nil {
				return l.r, err
			}
		}
		if err := l.decide(false, func(r *run.Run) ([]run.Body, error) { return []run.Body{retried}, unfinished(r) }); err != nil {
			return l.r, err
		}
	}
	return l.r, l.proceedUnlessDriven(ctx, retried.By, o)
}

// proceedUnlessDriven leaves the work to the run's driver, if it has one: that hears of each intervention.
func (l *ledger) proceedUnlessDriven(ctx context.Context, by string, o Order) error {
	if err := l.e.Refresh(l.r); err != nil || l.r.Live {
		return err
	}
	if err := l.proceed(ctx, by, o); !errors.Is(err, ErrDriven) {
		return err
	}
	return l.e.Refresh(l.r)
}

// retryOf works out what a retry covers. It covers nothing if the run only needs resuming.
func retryOf(r *run.Run, what Retry) (*run.Retried, error) {
	retried := &run.Retried{Note: what.Note}
	if what.Agent != "" {
		a, err := findAgent(r, what.Agent)
		if err != nil {
			return nil, err
		}
		if a.Key != "" {
			// At worst, all that ran before runs again.
			retried.Agents, retried.Ops = []string{a.ID}, max(1, 2*r.Ops-r.MaxOps())
			return retried, nil
		}
		if a.Role == run.Reviewer && r.Next(r.Step(a.Step)) == run.Review {
			retried.Agents = []string{a.ID}
			return retried, nil
		}
		what.Step = a.Step
	}
	steps, err := stepsAt(r, what.Step, func(s *run.Step) bool {
		stage := r.Next(s)
		return stage == run.Block || what.Step != "" && s.ID != run.FinalID && stage != run.Done && (!r.Live || stage == run.Work)
	})
	if err != nil {
		return nil, err
	}
	if what.Step != "" && len(steps) == 0 {
		return nil, problem.New(problem.Usage, "step %q is %s, so there is nothing to retry", what.Step, r.StepStatus(r.Step(what.Step)).State).
			Then("belay status "+r.ID, "belay rollback "+r.ID+" --step "+what.Step)
	}
	for _, s := range steps {
		retried.Steps = append(retried.Steps, s.ID)
		retried.Ops += 2 * max(1, r.Contract.Budget.Repairs)
	}
	if what.Step == "" {
		for _, a := range r.Agents {
			if a.Key != "" && r.Calls[a.Key].Error != "" {
				retried.Agents = append(retried.Agents, a.ID)
				retried.Ops++
			}
		}
	}
	if len(retried.Steps)+len(retried.Agents) == 0 && (what.Note != "" || r.Passed() || r.Live) {
		return nil, problem.New(problem.Usage, "nothing in run %s is blocked; name a step with --step", r.ID).Then(r.Summary().Next...)
	}
	return retried, nil
}
