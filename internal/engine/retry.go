package engine

import (
	"context"
	"errors"
	"slices"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Retry names what to try again. With neither a step nor an agent, it is all that is blocked or failed.
type Retry struct {
	Step, Agent, Note string
}

// Retry gives blocked steps a fresh allowance, or runs a workflow's agents again, and then resumes.
func (e *Engine) Retry(ctx context.Context, name string, what Retry, o Order) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	live := l.Run().Live
	if _, err := retryOf(l.Run(), what); err != nil {
		return nil, err
	}
	if !live || !o.Terms.IsZero() {
		if err := e.prepareOrder(ctx, l, o); err != nil {
			return l.Run(), err
		}
	}
	retried, err := retryOf(l.Run(), what)
	if err != nil || o.DryRun {
		return l.Run(), err
	}
	// A policy that allows retries does not enlarge the budget.
	need := consent.Trusted
	if l.Run().Ops+2 > l.Run().MaxOps() {
		need = consent.FullAuthority
	}
	command := "belay retry " + l.ID + text.Flag("--step", what.Step) + text.Flag("--agent", what.Agent) + text.Flag("--note", what.Note) + o.flags()
	q := consent.Question{Text: "Try " + text.List(slices.Concat(retried.Steps, retried.Agents), 5) + " again?", Command: command}
	if o.Terms.Ops > 0 {
		retried.Ops = 0
	} else {
		q.Details = []string{"That adds " + text.Count(retried.Ops, "operation") + " to the budget."}
	}
	if len(retried.Steps)+len(retried.Agents) > 0 {
		grant, err := e.consentSource().Get(ctx, need, q)
		if err != nil {
			return l.Run(), err
		}
		retried.By = grant.By
		if grant.Policy == consent.Trusted {
			retried.Ops = 0
		}
		if !l.Run().Approved() { // first, so that the operations are added to the cap that holds
			if _, err := e.approve(ctx, l, command); err != nil {
				return l.Run(), err
			}
		}
		err = l.Decide(func(r *run.Run) ([]run.Body, error) {
			// A second command may have retried the same steps, and the budget must not grow twice.
			if now, err := retryOf(r, what); err != nil || !slices.Equal(now.Steps, retried.Steps) || !slices.Equal(now.Agents, retried.Agents) {
				return nil, errChanged(l.ID)
			}
			return []run.Body{retried}, r.RequireOpen()
		})
		if err != nil {
			return l.Run(), err
		}
	}
	return l.Run(), e.proceedUnlessDriven(ctx, l, retried.By, o)
}

// proceedUnlessDriven leaves the work to the run's driver, if it has one: that hears of each intervention.
func (e *Engine) proceedUnlessDriven(ctx context.Context, l *runstore.Ledger, by string, o Order) error {
	if err := e.Refresh(l.Run()); err != nil || l.Run().Live {
		return err
	}
	if err := e.proceed(ctx, l, by, o); !errors.Is(err, runstore.ErrDriven) {
		return err
	}
	return e.Refresh(l.Run())
}

// retryOf works out what a retry covers. It covers nothing if the run only needs resuming.
func retryOf(r *run.Run, what Retry) (*run.Retried, error) {
	retried := &run.Retried{Note: what.Note}
	if what.Agent != "" {
		a, err := r.FindAgent(what.Agent)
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
	steps, err := r.StepsWhere(what.Step, func(s *run.Step) bool {
		stage := r.Next(s)
		return stage == run.Block || s.ID != run.FinalID && stage == run.Check && s.Last().HasOnlyOldFailures() && !r.Live ||
			what.Step != "" && s.ID != run.FinalID && stage != run.Done && (!r.Live || stage == run.Work)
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
		retried.Ops += r.Contract.AttemptOps() * max(1, r.Contract.Budget.Repairs)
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
