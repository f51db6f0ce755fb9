package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"belay/internal/agent"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
)

// plan has the planner propose the steps, or new ones in place of those not yet gated.
func (d *driver) plan(ctx context.Context) error {
	c := d.c
	if source := c.Source; source != nil && !c.Unplanned() {
		// A document that has gone since is planned from as it was.
		if again, err := d.readSource(d.locate(source.Path)); err == nil {
			c.Source = again
		}
	}
	base, err := d.survey(ctx, c.Base)
	if err != nil {
		return err
	}
	brief := prompt.Brief{
		Goal: c.Plan.Goal, Source: c.Source, Checks: c.Plan.Checks, Done: c.Plan.Done, Given: c.Given,
		Suggested: detect.Checks(base.files), Protected: c.Protected, Note: d.bounds.Note, Suffix: c.Suffix,
	}
	var gated []plan.Step
	d.read(func(r *run.Run) {
		for _, g := range r.Gates {
			gated, brief.Gated = append(gated, r.Step(g.Step).Step), append(brief.Gated, g.Step)
		}
		if len(gated) > 0 && r.Next(r.Final) == run.Block {
			brief.Shortfall = new(*r.Final.Last())
		}
	})
	why := "planned"
	if !c.Unplanned() {
		brief.Current, why = string(c.Plan.YAML()), "planned again"
	}

	readers := d.env.NewReaderPool()
	defer readers.Close()
	talk, done, err := d.newReader(ctx, readers, "planner", run.Planner, c.Models.Planner)
	if err != nil {
		return err
	}
	defer done()
	next := c
	err = d.operate(ctx, job{
		agent: "planner", role: run.Planner, talk: talk,
		turn: func(bool) agent.Turn {
			return agent.Turn{Prompt: prompt.Plan(brief), Model: c.Models.Planner, Schema: plan.PlannerSchema()}
		},
		accept: func(answer string) (_ json.RawMessage, err error) {
			if next.Plan, err = readProposal(c, gated, answer); err != nil {
				return nil, err
			}
			if brief.Shortfall != nil && len(next.Plan.Steps) == len(gated) {
				return nil, errors.New("the plan adds no step")
			}
			if err := d.fillSetup(ctx, &next, d.Settings.Setup); err != nil {
				return nil, err
			}
			return nil, d.vetChecks(next)
		},
		finish: func(ctx context.Context, _ string) (bodies []run.Body, err error) {
			if err := d.settle(ctx, &next, Terms{}, false); err != nil {
				return nil, err
			}
			d.read(func(r *run.Run) { bodies, err = revision(r, next, why) })
			return bodies, err
		},
	})
	if unusable, ok := errors.AsType[*unusableError](err); ok {
		again := "belay plan rebuild "
		if c.Unplanned() {
			again = "belay resume "
		}
		return problem.New(problem.Blocked, "the planner made no plan: %w", unusable).Then("belay logs "+d.id+" --agent planner", again+d.id)
	}
	return cmp.Or(err, d.adopt(ctx))
}

// readProposal validates the planner's answer, and holds it to what the caller gave and what has landed.
func readProposal(c run.Contract, gated []plan.Step, answer string) (plan.Plan, error) {
	p, err := plan.ParseAnswer(c.Plan.Goal, []byte(answer))
	if err != nil {
		return p, err
	}
	p.Checks, p.Done = slices.Concat(c.Plan.Checks, p.Checks), slices.Concat(c.Plan.Done, p.Done)
	proposed := slices.DeleteFunc(p.Steps, func(s plan.Step) bool {
		return slices.ContainsFunc(gated, func(g plan.Step) bool { return g.ID == s.ID })
	})
	for i := range proposed {
		impose(c.Given, &proposed[i])
	}
	p.Steps = slices.Concat(gated, proposed)
	return p, p.Normalize()
}
