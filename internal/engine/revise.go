package engine

import (
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// Edit replaces a run's plan with that in a file, or in content if there is
// no file. Earned gates stay, and the run then needs approval.
func (e *Engine) Edit(ctx context.Context, name, file, content string) (*run.Run, error) {
	l, err := e.openPlanned(ctx, name)
	if err != nil {
		return nil, err
	}
	loaded, err := loadPlan(file, content)
	if err != nil {
		return nil, err
	}
	c := l.r.Contract
	c.Plan = loaded.Plan
	if err := e.settle(ctx, &c, Terms{}, false); err != nil {
		return nil, err
	}
	if err := e.fillSetup(ctx, &c, e.Settings.Setup); err != nil {
		return nil, err
	}
	if err := e.vetChecks(c); err != nil {
		return nil, err
	}
	return l.r, l.revise(c, "the plan was edited")
}

// Replan has the planner propose new steps in place of those not yet gated. If
// the final gate stayed closed, it is asked for the steps that would open it.
func (e *Engine) Replan(ctx context.Context, name, note string, detach bool) (*run.Run, error) {
	l, err := e.openPlanned(ctx, name)
	if err != nil {
		return nil, err
	}
	return l.r, l.proceed(ctx, "", Order{Detach: detach, Bounds: run.Bounds{Only: run.Plan, Note: note}})
}

// withdraw returns to the contract that was last approved.
func (l *ledger) withdraw(ctx context.Context) error {
	q := Question{Text: "Withdraw this revision?", Details: l.r.Changes, Command: "belay reject " + l.id}
	if _, err := l.e.consent(ctx, person, q); err != nil {
		return err
	}
	return l.decide(false, func(r *run.Run) ([]run.Body, error) {
		if r.Approved() {
			return nil, problem.New(problem.Paused, "the revision has just been approved").Then("belay plan show " + l.id)
		}
		return []run.Body{r.Withdrawal()}, unfinished(r)
	})
}

// openPlanned opens a run whose plan may be changed now.
func (e *Engine) openPlanned(ctx context.Context, name string) (*ledger, error) {
	l, err := e.openUnfinished(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case l.r.Contract.Workflow != nil:
		return nil, problem.New(problem.Usage, "run %s is a workflow, which has no plan to change; edit its script", l.id).Then("belay resume " + l.id)
	case l.r.Contract.InPlace:
		return nil, problem.New(problem.Usage, "run %s is a prewalk in place, which has no plan", l.id)
	case l.r.Live:
		return nil, errDriven(l.r)
	}
	return l, nil
}

// reconsider revises the contract if the caller's terms, the settings or the script now differ from it.
func (l *ledger) reconsider(ctx context.Context, t Terms) (run.Contract, error) {
	e, c := l.e, l.r.Contract
	var err error
	if c.Budget, err = t.budget(c.Budget); err != nil {
		return c, err
	}
	if t.Backend != "" {
		if c.Backend, c.ReviewBackend, err = e.chooseBackends(ctx, t.Backend); err != nil {
			return c, err
		}
		c.Prewalk = nil
	}
	if err := e.rereadWorkflow(ctx, &c); err != nil {
		return c, err
	}
	// A checkout that has moved to another branch must not loosen the run, so these only grow.
	c.Protected, c.Sensitive = union(c.Protected, e.Settings.Protected), union(c.Sensitive, e.Settings.Sensitive)
	if err := t.applySandbox(&c, e.Settings.Sandbox); err != nil {
		return c, err
	}
	isolation, err := e.probe(ctx, c.Sandbox)
	if err != nil {
		return c, err
	}
	// A run from 0.1.0 has no report, and needs no new approval for a sandbox that is only tighter.
	if c.Isolation.Confiner != "" || isolation.HostLoopback {
		c.Isolation = isolation
	}
	setup := e.Settings.Setup
	if setup == nil && c.Workflow == l.r.Contract.Workflow {
		// The approved setup stays, since the belay.toml that gave it may be on another branch.
		setup = append([]string{}, c.Setup...)
	}
	if err := e.fillSetup(ctx, &c, setup); err != nil {
		return c, err
	}
	if !c.ReadOnly() && !c.InPlace {
		if c.Copy, err = e.pool.Copied(ctx, e.Settings.Copy); err != nil {
			return c, err
		}
	}
	if t.Model+t.Effort+t.ModelMap+t.Suffix+t.Backend != "" || t.Prewalk || c.Workflow != l.r.Contract.Workflow {
		err = e.settle(ctx, &c, t, false)
	}
	return c, err
}

func union(a, b []string) []string {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}

// revise journals a changed contract. No process may be driving the run.
func (l *ledger) revise(c run.Contract, why string) error {
	seen := l.r.Digest
	return l.decide(false, func(r *run.Run) ([]run.Body, error) {
		switch {
		case r.Driver != nil && l.e.locked(l.id):
			return nil, errDriven(r)
		case r.Digest != seen:
			return nil, problem.New(problem.Paused, "another command has just revised the plan").Then("belay plan show " + l.id)
		}
		return revision(r, c, why)
	})
}

// revision is the event that makes c the contract, or none if it already is.
func revision(r *run.Run, c run.Contract, why string) ([]run.Body, error) {
	old := r.Contract
	if len(c.ChangesFrom(old)) == 0 && slices.Equal(c.Plan.IDs(), old.Plan.IDs()) {
		return nil, nil
	}
	if err := keepsGates(r, c); err != nil {
		return nil, err
	}
	if !c.Budget.OpsFixed {
		if c.NeededOps() > c.Budget.Ops {
			c.Budget.Ops = c.NeededOps() + r.MaxOps() - old.Budget.Ops
		}
		if run.Digest(c.Plan) != run.Digest(old.Plan) || c.Workflow != old.Workflow {
			// Revised steps get a fresh allowance, on top of what is spent.
			c.Budget.Ops = r.Ops + c.NeededOps() - 2*(1+c.Budget.Repairs)*min(len(r.Gates), len(c.Plan.Steps))
			c.Budget.Ops = max(c.Budget.Ops, r.Ops+1) // a final review, should no step be left
		}
	}
	revised := &run.Revised{Why: why, Contract: c, Digest: c.Digest()}
	if r.LastApproved != nil {
		revised.Changes = c.ChangesFrom(*r.LastApproved)
	} else if !old.Unplanned() {
		revised.Changes = c.ChangesFrom(old)
	}
	return []run.Body{revised}, unfinished(r)
}

// keepsGates refuses a plan that drops or changes a step that has landed.
func keepsGates(r *run.Run, c run.Contract) error {
	if c.Workflow != nil {
		return nil
	}
	steps := make(map[string]plan.Step, len(c.Plan.Steps))
	for _, s := range c.Plan.Steps {
		steps[s.ID] = s
	}
	for _, g := range r.Gates {
		if run.Digest(steps[g.Step]) != run.Digest(r.Step(g.Step).Step) {
			return problem.New(problem.Usage, "step %q has its gate, so the plan must keep it as it is; add a step, or undo that one first", g.Step).
				Then("belay rollback " + r.ID + " --step " + g.Step)
		}
	}
	return nil
}
