package driver

import (
	"context"
	"encoding/json"
	"errors"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/proposal"
	"belay/internal/run"
)

// plan has the planner propose the steps, or new ones in place of those not yet gated.
func (d *Driver) plan(ctx context.Context) error {
	defer d.adoptContract()
	proposer, c, why := d.config.Proposer, d.contract, "planned"
	if !c.Unplanned() {
		why = "planned again"
		if err := proposer.RereadSource(&c); err != nil {
			return err
		}
	}
	brief, gated, err := d.brief(ctx, c)
	if err != nil {
		return err
	}
	var next run.Contract
	turn := func(string) agent.Turn {
		return agent.Turn{Prompt: prompt.Plan(brief), Model: c.Models.Planner, Schema: plan.PlannerSchema()}
	}
	op := d.question(run.TurnStarted{Agent: "planner", Role: run.Planner}, turn, func(answer string) (_ json.RawMessage, err error) {
		if next, err = proposer.WithAnswer(ctx, c, gated, answer); err == nil && brief.Failure != nil && len(next.Plan.Steps) == len(gated) {
			err = errors.New("the plan adds no step")
		}
		return nil, err
	})
	op.evidence = func(ctx context.Context, _ attempt.Result) (bodies []run.Body, err error) {
		if err := proposer.ChooseModels(ctx, &next, proposal.Terms{}, false); err != nil {
			return nil, err
		}
		d.ledger.Read(func(r *run.Run) { bodies, err = proposal.Revision(r, next, why) })
		return bodies, err
	}
	err = d.operate(ctx, op)
	if unusable, ok := errors.AsType[*attempt.UnusableError](err); ok {
		again := d.command("plan rebuild")
		if c.Unplanned() {
			again = d.command("resume")
		}
		return problem.New(problem.Blocked, "the planner made no plan: %w", unusable).Then(d.command("logs")+" --agent planner", again)
	}
	return err
}

// brief gathers what the planner is told, and the steps that it must keep.
func (d *Driver) brief(ctx context.Context, c run.Contract) (brief prompt.Brief, gated []plan.Step, err error) {
	base, err := d.config.Machine.Commits.Get(ctx, c.Base)
	if err != nil {
		return brief, nil, err
	}
	brief = prompt.Brief{
		Goal: c.Plan.Goal, Source: c.Source, Checks: c.Plan.Checks, Done: c.Plan.Done, Given: c.Given,
		Suggested: detect.Checks(base.Files), Protected: c.Protected, Note: d.bounds.Note, Suffix: c.Suffix,
	}
	if !c.Unplanned() {
		brief.Current = string(c.Plan.YAML())
	}
	d.ledger.Read(func(r *run.Run) {
		for _, g := range r.Gates {
			gated, brief.Gated = append(gated, r.Step(g.Step).Step), append(brief.Gated, g.Step)
		}
		if len(gated) > 0 && r.Next(r.Final) == run.Block {
			brief.Failure = new(*r.Final.Last())
		}
	})
	return brief, gated, nil
}
