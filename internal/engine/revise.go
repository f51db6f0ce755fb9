package engine

import (
	"context"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
)

// Edit replaces a run's plan with that in a file, or in content if there is
// no file. Earned gates stay, and the run then needs approval.
func (e *Engine) Edit(ctx context.Context, name, file, content string) (*run.Run, error) {
	l, err := e.openPlanned(ctx, name)
	if err != nil {
		return nil, err
	}
	c, err := e.proposer.WithPlanFile(ctx, l.Run().Contract, file, content)
	if err != nil {
		return nil, err
	}
	return l.Run(), e.revise(l, c, "the plan was edited")
}

// Replan has the planner propose new steps in place of those not yet gated. If
// the final gate stayed closed, it is asked for the steps that would open it.
func (e *Engine) Replan(ctx context.Context, name, note string, detach bool) (*run.Run, error) {
	l, err := e.openPlanned(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.Run(), e.proceed(ctx, l, "", Order{Detach: detach, Bounds: run.Bounds{Only: run.Plan, Note: note}})
}

// withdraw returns to the contract that was last approved.
func (e *Engine) withdraw(ctx context.Context, l *runstore.Ledger) error {
	seen := l.Run().Digest
	q := consent.Question{Text: "Withdraw this revision?", Details: l.Run().Changes, Command: "belay reject " + l.ID}
	if _, err := e.consent(ctx, consent.Person, q); err != nil {
		return err
	}
	return l.Decide(func(r *run.Run) ([]run.Body, error) {
		if r.Approved() {
			return nil, problem.New(problem.Paused, "the revision has just been approved").Then("belay plan show " + l.ID)
		}
		if r.Digest != seen {
			return nil, problem.New(problem.Paused, "another command has just revised the plan").Then("belay plan show " + l.ID)
		}
		return []run.Body{r.Withdrawal()}, r.RequireOpen()
	})
}

// openPlanned opens a run whose plan may be changed now.
func (e *Engine) openPlanned(ctx context.Context, name string) (*runstore.Ledger, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case l.Run().Contract.Workflow != nil:
		return nil, problem.New(problem.Usage, "run %s is a workflow, which has no plan to change; edit its script", l.ID).Then("belay resume " + l.ID)
	case l.Run().Contract.InPlace:
		return nil, problem.New(problem.Usage, "run %s is a prewalk in place, which has no plan", l.ID)
	case l.Run().Live:
		return nil, runstore.DrivenError(l.Run())
	}
	return l, nil
}

// revise journals a changed contract. No process may be driving the run.
func (e *Engine) revise(l *runstore.Ledger, c run.Contract, why string) error {
	seen := l.Run().Digest
	return l.Decide(func(r *run.Run) ([]run.Body, error) {
		switch {
		case r.Driver != nil && e.store.Locked(l.ID):
			return nil, runstore.DrivenError(r)
		case r.Digest != seen:
			return nil, problem.New(problem.Paused, "another command has just revised the plan").Then("belay plan show " + l.ID)
		}
		return proposal.Revision(r, c, why)
	})
}
