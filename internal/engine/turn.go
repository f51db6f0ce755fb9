package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"belay/internal/agent"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/text"
)

const (
	faultRetries = 3 // of a turn that could not run, on top of the backend's own
	reAsks       = 2 // of an answer that could not be used
)

// conversation is a thread that is opened when first needed, and again after a fault.
type conversation struct {
	backend agent.Backend
	spec    agent.Spec
	thread  agent.Thread
	known   bool // the thread has had an earlier turn
}

func (c *conversation) open(ctx context.Context) (err error) {
	if c.thread != nil {
		return nil
	}
	if c.thread, err = c.backend.Open(ctx, c.spec); err != nil {
		c.thread = nil
		return err
	}
	c.known = c.spec.Resume != "" && c.thread.ID() == c.spec.Resume
	return nil
}

func (c *conversation) close() {
	if c == nil || c.thread == nil {
		return
	}
	if c.spec.Keep {
		c.spec.Resume = c.thread.ID()
	}
	c.thread.Close()
	c.thread = nil
}

// job is one operation: a turn, and what to make of its answer.
type job struct {
	agent, step, phase, key string
	attempt                 int // of the step, if there is one
	role                    run.Role
	talk                    *conversation
	// turn words the request. again says that an earlier try was cut short.
	turn func(again bool) agent.Turn
	// accept validates an answer, and may be nil. Its error goes back to the agent.
	accept func(answer string) (json.RawMessage, error)
	// finish gives the events that are journaled with the turn's end, and may be nil.
	finish func(ctx context.Context, answer string) ([]run.Body, error)
}

// unusableError is an agent that, though asked again, gave no valid answer.
type unusableError struct{ why error }

func (e *unusableError) Error() string { return fmt.Sprintf("it gave no usable answer: %v", e.why) }

// operate carries out a job, trying again with backoff while the service is at fault.
func (d *driver) operate(ctx context.Context, j job) error {
	forgot := false
	for try := 0; ; try++ {
		err := d.tryTurn(ctx, j, try > 0)
		fault, isFault := errors.AsType[*agent.Fault](err)
		switch {
		case errors.Is(err, errAgain):
			j.talk.close()
			try = -1
		case !isFault || asProblem(err) != nil:
			return err
		case fault.Kind == agent.Transient && try < faultRetries:
			j.talk.close()
			if err := d.backOff(ctx, j, d.Backoff<<try); err != nil {
				return err
			}
		case fault.Kind == agent.ContextFull && j.role == run.Worker && !forgot:
			j.talk.close()
			j.talk.spec.Resume, forgot = "", true
		default:
			return d.serviceError(j, fault)
		}
	}
}

func (d *driver) backOff(ctx context.Context, j job, delay time.Duration) error {
	d.tell(Update{Agent: j.agent, Activity: agent.Activity{Kind: agent.Notice, Text: "the model service failed; trying again in " + delay.String()}})
	return sleep(ctx, delay)
}

func (d *driver) tryTurn(ctx context.Context, j job, again bool) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	live := &liveTurn{role: j.role, cancel: cancel}
	d.read(func(r *run.Run) {
		if err = d.admit(r, j.role, j.agent, j.step); err == nil {
			d.turns[j.agent] = live
		}
	})
	if err != nil {
		return err
	}
	defer d.read(func(*run.Run) { delete(d.turns, j.agent) })
	if err := j.talk.open(ctx); err != nil {
		return causeOr(ctx, err)
	}

	turn := j.turn(again)
	turn.Prompt = d.redactPrompt(j, turn.Prompt)
	log := d.newTurnLog(j.agent)
	err = d.decide(false, func(r *run.Run) ([]run.Body, error) {
		return []run.Body{&run.TurnStarted{
			Agent: j.agent, Role: j.role, Step: j.step, Attempt: j.attempt, Phase: j.phase, Key: j.key,
			Model: turn.Model, Thread: j.talk.thread.ID(), Log: log.name,
		}}, d.admit(r, j.role, j.agent, j.step)
	})
	if err != nil {
		return err
	}
	turn.Observe = func(a agent.Activity) {
		d.read(func(*run.Run) { live.follow(a.Kind) })
		if err := d.observe(j, log, a); err != nil {
			cancel(err)
		}
	}
	answer, result, err := converse(ctx, j, turn, log)
	var evidence []run.Body
	if err == nil && j.finish != nil {
		// The turn is paid for, so its result is kept even if the run is stopping.
		evidence, err = j.finish(context.WithoutCancel(ctx), answer)
	}
	ended := &run.TurnEnded{Agent: j.agent, Outcome: outcome(ctx, j, err), Tools: log.tools, Thread: j.talk.thread.ID()}
	if err != nil {
		cause, _ := parts(err)
		log.write(agent.Activity{Kind: Errored, Text: cause})
		ended.Error = text.Tail(d.redactor.String(cause), 2000)
	} else if j.key != "" {
		ended.Result = result
	}
	var logErr error
	ended.SHA256, logErr = log.close()
	if recordErr := errors.Join(logErr, d.record(append([]run.Body{ended}, evidence...)...)); recordErr != nil {
		return recordErr
	}
	return err
}

// converse runs a turn, and asks again on the same thread while the answer is not valid.
func converse(ctx context.Context, j job, turn agent.Turn, log *turnLog) (answer string, result json.RawMessage, err error) {
	for asked := 0; ; asked++ {
		log.write(agent.Activity{Kind: Prompted, Text: turn.Prompt})
		answer, err = j.talk.thread.Turn(ctx, turn)
		j.talk.known = true
		if err != nil || j.accept == nil {
			return answer, nil, causeOr(ctx, err)
		}
		if result, err = j.accept(answer); err == nil {
			return answer, result, nil
		}
		if asked == reAsks {
			return answer, nil, &unusableError{err}
		}
		turn.Prompt = prompt.Again(err)
	}
}

// causeOr prefers the reason that ctx ended to the error that came of it.
func causeOr(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// outcome classifies a turn's end. A malformed verdict is no judgement, so it spends nothing.
func outcome(ctx context.Context, j job, err error) run.Outcome {
	_, unusable := errors.AsType[*unusableError](err)
	switch {
	case err == nil:
		return run.Answer
	case errors.Is(err, agent.ErrNoHandoff), unusable && j.role == run.Reader:
		return run.Failure
	case ctx.Err() != nil:
		return run.Interrupted
	}
	return run.Fault
}

// observe logs an agent's activity, and journals what a budget or a receipt needs of it.
func (d *driver) observe(j job, log *turnLog, a agent.Activity) error {
	switch a.Kind {
	case agent.Used:
		return errors.Join(d.record(&run.Used{Agent: j.agent, Model: a.Model, Tokens: a.Tokens, Tools: log.tools}), d.account())
	case agent.HandedOff:
		a.Text = a.Model
		log.write(a)
		return d.record(&run.HandedOff{Agent: j.agent, Model: a.Model})
	}
	d.tell(Update{Agent: j.agent, Activity: log.write(a)})
	return nil
}

// converseAs prepares a role's thread. Only a worker's is kept, or gets the user's skills and servers.
func (d *driver) converseAs(ctx context.Context, role run.Role, spec agent.Spec, setUp bool) (*conversation, error) {
	base, err := d.survey(ctx, d.c.Base)
	if err != nil {
		return nil, err
	}
	spec.Instructions = prompt.Instructions(role, base.agentsMD, d.surroundings(spec.Sandbox, setUp))
	spec.Confiner = d.env.Confiner()
	spec.Isolated, spec.Keep = role != run.Worker, role == run.Worker
	return &conversation{backend: d.backend(ctx, backendFor(d.c, role)).Backend, spec: spec}, nil
}
