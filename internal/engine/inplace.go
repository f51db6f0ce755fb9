package engine

import (
	"context"
	"encoding/json"
	"errors"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
)

// inPlaceID is the one agent of a prewalk in place.
const inPlaceID = "prewalk"

// prewalkInPlace runs one prewalk in the user's own checkout. Nothing is checked, reviewed or committed.
func (d *driver) prewalkInPlace(ctx context.Context) error {
	base, err := d.survey(ctx, d.c.Base)
	if err != nil {
		return err
	}
	before, err := d.Repo.SnapshotCheckout(ctx)
	if err != nil {
		return err
	}
	policy, release, err := d.env.InCheckout(ctx, d.envFiles())
	if err != nil {
		return err
	}
	defer release()
	pair := d.c.Prewalk
	thread, _ := d.inPlaceProgress()
	talk := &conversation{backend: d.backend(ctx, d.c.Backend.Name).Backend, spec: agent.Spec{
		Confiner: d.env.Confiner(), Sandbox: policy,
		Model: pair.Planner, Instructions: prompt.Instructions("", base.agentsMD, d.surroundings(policy, false)), Keep: true, Prewalk: true, Resume: thread,
	}}
	defer talk.close()
	handoff := &agent.Handoff{Executor: pair.Executor, Nudges: pair.Nudges, Edited: func(ctx context.Context) (bool, error) {
		now, err := d.Repo.SnapshotCheckout(ctx)
		return now != before, err
	}}
	err = d.operate(ctx, job{
		agent: inPlaceID, role: run.Worker, talk: talk,
		turn: func(bool) agent.Turn {
			turn := agent.Turn{Prompt: prompt.Plain(d.c.Plan.Goal, "", d.c.Suffix), Model: pair.Planner, Handoff: handoff}
			if _, handedOff := d.inPlaceProgress(); handedOff {
				turn.Model, turn.Handoff = pair.Executor, nil
			}
			return turn
		},
		finish: func(_ context.Context, answer string) ([]run.Body, error) {
			result, err := json.Marshal(d.redactor.String(answer))
			return []run.Body{&run.Returned{Result: result}}, err
		},
	})
	if errors.Is(err, agent.ErrNoHandoff) {
		return problem.New(problem.Blocked, "%w", err).Then("belay logs "+d.id, "belay resume "+d.id+" --max-ops 10")
	}
	return err
}

// inPlaceProgress is how far earlier turns got, in this process or another.
func (d *driver) inPlaceProgress() (thread string, handedOff bool) {
	d.read(func(r *run.Run) {
		for _, e := range r.Events {
			switch b := e.Body.(type) {
			case *run.TurnStarted:
				thread = b.Thread
			case *run.HandedOff:
				handedOff = true
			}
		}
	})
	return thread, handedOff
}
