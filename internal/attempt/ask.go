package attempt

import (
	"context"
	"encoding/json"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/run"
)

// Question is one turn of an agent that only reads: the planner, or a workflow's agent.
type Question struct {
	Terms   Terms
	Agent   string
	Role    run.Role
	Commit  git.Hash // what it reads
	Backend string
	Turn    agent.Turn
	// Accept validates an answer, and gives it as JSON. Its error goes back to the agent.
	Accept func(answer string) (json.RawMessage, error)
}

// Ask puts a question to a fresh thread. It reports and returns as Execute does.
func (l *Local) Ask(ctx context.Context, q Question, report Reporter) (result Result, err error) {
	shared, err := l.environmentFor(ctx, q.Terms.Room)
	if err != nil {
		return result, err
	}
	skills, err := l.machine.Commits.Skills(ctx, shared.terms.Base, q.Commit)
	if err != nil {
		return result, err
	}
	seat, release, err := shared.readers.Acquire(ctx, q.Agent, q.Commit)
	if err != nil {
		return result, err
	}
	defer release()
	conv, err := l.newConversation(ctx, shared, q.Backend, q.Role, agent.Spec{Sandbox: seat.Policy, Model: q.Turn.Model, Skills: skills}, seat.SetUp)
	if err != nil {
		return result, err
	}
	defer conv.close()
	result.Turn, err = conv.runTurn(ctx, exchange{agent: q.Agent, role: q.Role, turn: q.Turn, accept: func(answer string) (err error) {
		result.Answer, err = q.Accept(answer)
		return err
	}}, report)
	return result, err
}

// inCheckout stands for the role of an agent in the user's own checkout, which gets no role's instructions.
const inCheckout run.Role = ""

// CheckoutEdit is one turn of a prewalk in the user's own checkout.
type CheckoutEdit struct {
	Terms   Terms
	Agent   string
	Backend string
	Prompt  string
	Model   config.Model
	Handoff *Handoff // set until it has handed off
	Before  git.Hash // the checkout's tree before its first turn
	Thread  string   // to continue
}

// EditCheckout runs such a turn. It reports and returns as Execute does.
func (l *Local) EditCheckout(ctx context.Context, req CheckoutEdit, report Reporter) (result Result, err error) {
	shared, err := l.environmentFor(ctx, req.Terms.Room)
	if err != nil {
		return result, err
	}
	policy, release, err := shared.env.InCheckout(ctx, l.machine.Secrets.EnvFiles())
	if err != nil {
		return result, err
	}
	defer release()
	conv, err := l.newConversation(ctx, shared, req.Backend, inCheckout, agent.Spec{Sandbox: policy, Model: req.Model, Prewalk: true, Resume: req.Thread}, false)
	if err != nil {
		return result, err
	}
	defer conv.close()
	turn := agent.Turn{Prompt: req.Prompt, Model: req.Model}
	if req.Handoff != nil {
		turn.Handoff = &agent.Handoff{Executor: req.Handoff.Executor, Nudges: req.Handoff.Nudges, Edited: func(ctx context.Context) (bool, error) {
			now, err := l.machine.Repo.SnapshotCheckout(ctx)
			return now != req.Before, err
		}}
		turn.Handoff.Listed = req.Thread != "" // That turn was cut short, and may have made the list.
	}
	result.Turn, err = conv.runTurn(ctx, exchange{agent: req.Agent, role: run.Worker, turn: turn, finish: func(_ context.Context, answer string) (err error) {
		result.Answer, err = json.Marshal(shared.redactor.String(answer))
		return err
	}}, report)
	return result, err
}
