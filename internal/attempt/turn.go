package attempt

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/agent"
	"belay/internal/ctxutil"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/text"
)

// reAsks is how often an answer that cannot be used is sent back, within one turn.
const reAsks = 2

// UnusableError is an agent that, though asked again, gave no valid answer.
type UnusableError struct{ Why error }

func (e *UnusableError) Error() string { return fmt.Sprintf("it gave no usable answer: %v", e.Why) }

// conversation is a thread that is opened when first needed, and again after a fault.
type conversation struct {
	backend  agent.Backend
	spec     agent.Spec
	logs     string
	redactor *redact.Redactor

	thread     agent.Thread
	hasHistory bool // the thread has had an earlier turn
}

func (c *conversation) open(ctx context.Context) error {
	if c.thread != nil {
		return nil
	}
	thread, err := c.backend.Open(ctx, c.spec)
	if err != nil {
		return ctxutil.CauseOr(ctx, err)
	}
	c.thread, c.hasHistory = thread, c.spec.Resume != "" && thread.ID() == c.spec.Resume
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

// exchange is one turn, and what to make of its answer.
type exchange struct {
	agent string
	role  run.Role
	turn  agent.Turn
	// accept validates an answer, and may be nil. Its error goes back to the agent.
	accept func(answer string) error
	// finish runs on the accepted answer as a part of the turn, and may be nil.
	finish func(ctx context.Context, answer string) error
}

// runTurn runs a turn and logs it. It gives nil if the turn did not start.
func (c *conversation) runTurn(ctx context.Context, x exchange, report Reporter) (*run.TurnEnded, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	log := newTurnLog(c.logs, x.agent, c.redactor)
	if err := report(Progress{Start: &TurnStart{Model: x.turn.Model, Thread: c.thread.ID(), Log: log.name}}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	x.turn.Observe = func(a agent.Activity) {
		if a.Kind == agent.HandedOff {
			a.Text = a.Model
		}
		if a.Kind != agent.Used {
			a = log.write(a)
		}
		if err := report(Progress{Activity: a, Tools: log.tools}); err != nil {
			cancel(err)
		}
	}
	answer, err := c.converse(ctx, x, log)
	if err == nil && x.finish != nil {
		// The turn is paid for, so its result is kept even if the run is stopping.
		err = x.finish(context.WithoutCancel(ctx), answer)
	}
	ended := &run.TurnEnded{Agent: x.agent, Outcome: outcome(ctx, x.role, err), Tools: log.tools, Thread: c.thread.ID()}
	if err != nil {
		cause, _ := problem.Parts(err)
		log.write(agent.Activity{Kind: agent.Errored, Text: cause})
		ended.Error = text.Tail(c.redactor.String(cause), 2000)
		c.close()
	}
	var logErr error
	if ended.SHA256, logErr = log.close(); logErr != nil {
		return ended, fmt.Errorf("cannot save the log of %s: %w", x.agent, logErr)
	}
	return ended, err
}

// converse asks, and asks again on the same thread while the answer is not valid.
func (c *conversation) converse(ctx context.Context, x exchange, log *turnLog) (string, error) {
	for asked := 0; ; asked++ {
		log.write(agent.Activity{Kind: agent.Prompted, Text: x.turn.Prompt})
		answer, err := c.thread.Turn(ctx, x.turn)
		c.hasHistory = true
		if err != nil || x.accept == nil {
			return answer, ctxutil.CauseOr(ctx, err)
		}
		if err = x.accept(answer); err == nil {
			return answer, nil
		}
		if asked == reAsks {
			return answer, &UnusableError{err}
		}
		x.turn.Prompt = prompt.Again(err)
	}
}

// redactPrompt keeps credentials out of a prompt that quotes a change or its checks.
func (c *conversation) redactPrompt(request string) string {
	if redacted := c.redactor.Prompt(request); redacted != request {
		return prompt.Redacted(redacted)
	}
	return request
}

// outcome classifies a turn's end. A malformed verdict is no judgement, so it spends nothing.
func outcome(ctx context.Context, role run.Role, err error) run.Outcome {
	_, unusable := errors.AsType[*UnusableError](err)
	switch {
	case err == nil:
		return run.Answer
	case errors.Is(err, agent.ErrNoHandoff), unusable && role == run.Reader:
		return run.Failure
	case ctx.Err() != nil:
		return run.Interrupted
	}
	return run.Fault
}
