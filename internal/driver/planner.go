package driver

import (
	"cmp"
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
// If it has a question instead, or finds nothing to do, that is the error that ends the command.
func (d *Driver) plan(ctx context.Context) error {
	defer d.adoptContract()
	c := d.contract
	if d.bounds.Only != run.Plan {
		if err := d.plannerQuestion(); err != nil {
			return err // Asking again would only bring the same question.
		}
	} else if err := d.config.Proposer.RereadSource(&c); err != nil {
		return err
	}
	if note := d.bounds.Note; note != "" {
		if err := d.ledger.Record(&run.Briefed{Note: note}); err != nil {
			return err
		}
		d.bounds.Note = "" // It is in the journal now, should this command plan again.
	} else if c.Unplanned() && proposal.AllTicked(c) {
		return d.nothingToDo(c, "every box in "+c.DocumentNames()+" is ticked")
	}
	answer, err := d.askPlanner(ctx, c)
	if unusable, ok := errors.AsType[*attempt.UnusableError](err); ok {
		again := d.command("plan rebuild")
		if c.Unplanned() {
			again = d.command("resume")
		}
		return problem.New(problem.Blocked, "the planner made no plan: %w", unusable).Then(d.command("logs")+" --agent planner", again)
	}
	if err != nil {
		return err
	}
	if answer.Outcome == proposal.OutcomeNothing {
		return d.nothingToDo(c, cmp.Or(answer.Notes, "the planner found that the goal is already met"))
	}
	return d.plannerQuestion()
}

// askPlanner runs the planner's turn, and journals the revision or the question that it gives.
func (d *Driver) askPlanner(ctx context.Context, c run.Contract) (answer proposal.PlannerAnswer, err error) {
	brief, gated, err := d.brief(ctx, c)
	if err != nil {
		return answer, err
	}
	schema, err := prompt.PlanSchema()
	if err != nil {
		return answer, err
	}
	proposer, why := d.config.Proposer, "planned"
	if !c.Unplanned() {
		why = "planned again"
	}
	var next run.Contract
	turn := func(string) agent.Turn {
		return agent.Turn{Prompt: prompt.Plan(brief), Model: c.Models.Planner, Schema: schema}
	}
	op := d.question(run.TurnStarted{Agent: run.PlannerID, Role: run.Planner}, turn, func(message string) (_ json.RawMessage, err error) {
		if answer, err = proposal.ReadPlannerAnswer(c, message, d.redactor.String); err != nil || answer.Outcome != proposal.OutcomePlan {
			return nil, err
		}
		if next, err = proposer.WithAnswer(ctx, c, gated, answer); err == nil && brief.Failure != nil && len(next.Plan.Steps) == len(gated) {
			err = errors.New("the plan adds no step")
		}
		return nil, err
	})
	op.evidence = func(ctx context.Context, _ attempt.Result) (bodies []run.Body, err error) {
		switch answer.Outcome {
		case proposal.OutcomeQuestion:
			return []run.Body{&run.Asked{Question: run.Question{Text: answer.Question}}}, nil
		case proposal.OutcomeNothing:
			return nil, nil
		}
		if err := proposer.ChooseModels(ctx, &next, proposal.Terms{}, false); err != nil {
			return nil, err
		}
		d.ledger.Read(func(r *run.Run) { bodies, err = proposal.Revision(r, next, why) })
		return bodies, err
	}
	err = d.operate(ctx, op)
	return answer, err
}

// plannerQuestion is the stop for the planner's open question, or nil if it has none.
func (d *Driver) plannerQuestion() (err error) {
	d.ledger.Read(func(r *run.Run) {
		if q := r.OpenQuestion(run.PlannerID); q != nil {
			err = problem.New(problem.Paused, "the planner asks: %s", q).Then(r.AnswerCommand(run.PlannerID))
		}
	})
	return err
}

// nothingToDo ends a run that has no plan. One that has a plan keeps it as it is.
func (d *Driver) nothingToDo(c run.Contract, why string) error {
	var event run.Body = &run.NothingToDo{Notes: why}
	if !c.Unplanned() {
		event = &run.Noted{Text: "Nothing to do, so the plan stays as it is: " + why}
	}
	return cmp.Or(d.ledger.Record(event), AtBound("the planner has nothing to add: %s", why))
}

// brief gathers what the planner is told, and the steps that it must keep.
func (d *Driver) brief(ctx context.Context, c run.Contract) (brief prompt.Brief, gated []plan.Step, err error) {
	base, err := d.config.Machine.Commits.Get(ctx, c.Base)
	if err != nil {
		return brief, nil, err
	}
	brief = prompt.Brief{
		Goal: c.Plan.Goal, Documents: c.Documents(), Checks: c.Plan.Checks, Done: c.Plan.Done, Given: c.Given,
		Suggested: detect.Checks(base.Files), Protected: c.Protected, PlanNotes: c.Agents.Notes, Suffix: c.Suffix,
	}
	if !c.Unplanned() {
		brief.Current = string(c.Plan.YAML())
	}
	d.ledger.Read(func(r *run.Run) {
		brief.Notes, brief.Advisories = allNotes(r), r.Advisories()
		for _, g := range r.Gates {
			gated, brief.Gated = append(gated, r.Step(g.Step).Step), append(brief.Gated, g.Step)
		}
		if len(gated) > 0 && r.Next(r.Final) == run.Block {
			brief.Failure = new(*r.Final.Last())
		}
	})
	return brief, gated, nil
}
