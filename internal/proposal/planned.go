package proposal

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/run"
)

// readProposal validates the planner's answer, and holds it to what the caller gave and what has landed.
func readProposal(c run.Contract, gated []plan.Step, answer []byte) (plan.Plan, error) {
	p, err := plan.ParseAnswer(c.Plan.Goal, answer)
	if err != nil {
		return p, err
	}
	p.Checks, p.Done = slices.Concat(c.Plan.Checks, p.Checks), slices.Concat(c.Plan.Done, p.Done)
	proposed := slices.DeleteFunc(p.Steps, func(s plan.Step) bool {
		return slices.ContainsFunc(gated, func(g plan.Step) bool { return g.ID == s.ID })
	})
	for i := range proposed {
		proposed[i].Impose(c.Given)
	}
	p.Steps = slices.Concat(gated, proposed)
	return p, p.Normalize()
}

// WithAnswer gives the contract that has the planner's answer as its plan.
func (p *Proposer) WithAnswer(ctx context.Context, c run.Contract, gated []plan.Step, answer PlannerAnswer) (run.Contract, error) {
	proposed, err := readProposal(c, gated, answer.plan)
	if err != nil {
		return c, err
	}
	c.Agents.Planned, c.Agents.Notes, c.Agents.Titles = true, cmp.Or(answer.Notes, c.Agents.Notes), answer.titles
	return p.withPlan(ctx, c, proposed)
}
