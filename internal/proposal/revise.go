package proposal

import (
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// Reconsider gives the contract as it would be now, if the caller's terms, the settings or the script now differ from it.
func (p *Proposer) Reconsider(ctx context.Context, old run.Contract, t Terms) (run.Contract, error) {
	c := old
	var err error
	if c.Budget, err = t.budget(c.Budget); err != nil {
		return c, err
	}
	if t.Backend != "" {
		c.Prewalk = nil
		c.Backend, c.ReviewBackend, err = p.Backends.Choose(ctx, t.Backend)
	} else if c.Backend, err = p.Backends.Describe(ctx, old.Backend.Name); err == nil {
		// The same backend may have another provider or version by now.
		c.ReviewBackend, err = p.Backends.Describe(ctx, old.ReviewBackend.Name)
	}
	if err != nil {
		return old, err
	}
	if err := p.rereadWorkflow(ctx, &c); err != nil {
		return c, err
	}
	// A checkout that has moved to another branch must not loosen the run, so these only grow.
	c.Protected, c.Sensitive = union(c.Protected, p.Settings.Protected), union(c.Sensitive, p.Settings.Sensitive)
	if err := t.ApplySandbox(&c, p.Settings.Sandbox); err != nil {
		return c, err
	}
	isolation, err := p.probe(ctx, c.Sandbox)
	if err != nil {
		return c, err
	}
	// A run from 0.1.0 has no report, and needs no new approval for a sandbox that is only tighter.
	if c.Isolation.Confiner != "" || isolation.HostLoopback {
		c.Isolation = isolation
	}
	setup := p.Settings.Setup
	if setup == nil && c.Workflow == old.Workflow {
		// The approved setup stays, since the belay.toml that gave it may be on another branch.
		setup = append([]string{}, c.Setup...)
	}
	if err := p.FillSetup(ctx, &c, setup); err != nil {
		return c, err
	}
	if !c.ReadOnly() && !c.InPlace {
		if c.Copy, err = p.Pool.Copied(ctx, p.Settings.Copy); err != nil {
			return c, err
		}
	}
	t.occasion = resuming
	if err := p.fillTerms(ctx, &c, t); err != nil {
		return c, err
	}
	if t.Model+t.Effort+t.ModelMap+t.Suffix+t.Backend != "" || t.Prewalk || c.Workflow != old.Workflow {
		err = p.ChooseModels(ctx, &c, t, false)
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

// Revision is the event that makes c the contract, or none if it already is.
func Revision(r *run.Run, c run.Contract, why string) ([]run.Body, error) {
	old := r.Contract
	if c.Digest() == old.Digest() {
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
			c.Budget.Ops = r.Ops + c.NeededOps() - c.StepOps()*min(len(r.Gates), len(c.Plan.Steps))
			c.Budget.Ops = max(c.Budget.Ops, r.Ops+c.Agents.ReviewOps()) // a final review, should no step be left
		}
	}
	revised := &run.Revised{Why: why, Contract: c, Digest: c.Digest()}
	if r.LastApproved != nil {
		revised.Changes = c.ChangesFrom(*r.LastApproved)
	} else if !old.Unplanned() {
		revised.Changes = c.ChangesFrom(old)
	}
	return []run.Body{revised}, r.RequireOpen()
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

// WithPlanFile gives the contract that has the plan in a file, or in content if there is no file.
func (p *Proposer) WithPlanFile(ctx context.Context, c run.Contract, file, content string) (run.Contract, error) {
	loaded, err := loadPlan(file, content)
	if err != nil {
		return c, err
	}
	if c, err = p.withPlan(ctx, c, loaded.Plan); err != nil {
		return c, err
	}
	return c, p.ChooseModels(ctx, &c, Terms{}, false)
}

func (p *Proposer) withPlan(ctx context.Context, c run.Contract, steps plan.Plan) (run.Contract, error) {
	c.Plan = steps
	if err := p.fillTerms(ctx, &c, Terms{occasion: replanning}); err != nil {
		return c, err
	}
	if err := p.FillSetup(ctx, &c, p.Settings.Setup); err != nil {
		return c, err
	}
	return c, p.vetChecks(c)
}
