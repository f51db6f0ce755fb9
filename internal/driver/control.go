package driver

import (
	"context"
	"maps"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
)

// control holds what people have asked of a driver, and the turns that they can interrupt.
// Its lock may be taken while the ledger's is held, and never the other way round.
type control struct {
	abort  context.CancelCauseFunc // ends all work at once
	wake   chan struct{}           // the scheduler should look again
	outage outage

	mu       sync.Mutex
	halt     error // no further step or turn starts
	pausing  bool  // no further stage starts either
	answered bool  // a person let something go on since the scheduler's last pass
	turns    map[string]*liveTurn
	stopped  map[string]bool // agents that a person stopped

	restartScript bool               // a workflow's script must run again
	restartAgent  func(agent string) // starts one of its agents again at once; may be nil
}

func newControl(abort context.CancelCauseFunc) *control {
	return &control{abort: abort, wake: make(chan struct{}, 1), turns: map[string]*liveTurn{}, stopped: map[string]bool{}}
}

// liveTurn is a handle on a turn under way.
type liveTurn struct {
	role   run.Role
	cancel context.CancelCauseFunc
	last   agent.ActivityKind
	ending bool // since its last message it has only reported that message's usage
}

func (c *control) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// onExternalEvent acts on an event from another process.
func (c *control) onExternalEvent(e run.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch b := e.Body.(type) {
	case *run.Cancelled:
		c.abort(problem.New(problem.Blocked, "the run was cancelled"))
	case *run.Requested:
		c.onRequest(b)
	case *run.Retried:
		c.onRetry(b)
	case *run.Answered, *run.Submitted, *run.Replied:
		c.restartScript, c.answered = true, true
	}
	c.wakeScheduler()
}

func (c *control) wakeScheduler() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *control) onRequest(request *run.Requested) {
	switch {
	case request.Agent != "":
		c.stopped[request.Agent] = true
		c.interrupt(request.Agent, errStopped(request.Agent))
	case request.Now:
		c.abort(problem.New(problem.Interrupted, "it was stopped"))
	default:
		c.pausing = true
		if c.halt == nil {
			c.halt = problem.New(problem.Paused, "it was paused")
		}
	}
}

func (c *control) onRetry(retry *run.Retried) {
	for _, id := range retry.Steps {
		delete(c.stopped, id)
		maps.DeleteFunc(c.stopped, func(agent string, _ bool) bool { return strings.HasPrefix(agent, run.ReviewerID(id)) })
		c.interrupt(id, errRestarted) // Its worker then gets the note.
	}
	for _, id := range retry.Agents {
		delete(c.stopped, id)
		if !c.interrupt(id, errRestarted) {
			c.restartScript = true
			if c.restartAgent != nil {
				c.restartAgent(id)
			}
		}
	}
	c.restartScript, c.answered = c.restartScript || len(retry.Steps) > 0, true
}

// interrupt cancels an agent's turn, and reports whether one was under way. The caller holds the lock.
func (c *control) interrupt(agent string, cause error) bool {
	turn, live := c.turns[agent]
	if live {
		turn.cancel(cause)
	}
	return live
}

// refusal says why a person's requests keep an agent from starting, or is nil.
func (c *control) refusal(agent string) (err error) {
	c.locked(func() {
		if err = c.halt; err == nil && c.stopped[agent] {
			err = errStopped(agent)
		}
	})
	return err
}

// track makes a turn interruptible until untrack is called.
func (c *control) track(agent string, role run.Role, cancel context.CancelCauseFunc) (untrack func()) {
	c.locked(func() { c.turns[agent] = &liveTurn{role: role, cancel: cancel} })
	return func() { c.locked(func() { delete(c.turns, agent) }) }
}

// noteActivity records the latest activity of a tracked turn.
func (c *control) noteActivity(id string, kind agent.ActivityKind) {
	c.locked(func() {
		t := c.turns[id]
		t.last, t.ending = kind, kind == agent.Message || kind == agent.Used && t.last == agent.Message
	})
}

// interruptWhere ends each turn for which cause gives an error.
func (c *control) interruptWhere(cause func(role run.Role, ending bool) error) {
	c.locked(func() {
		for _, turn := range c.turns {
			if err := cause(turn.role, turn.ending); err != nil {
				turn.cancel(err)
			}
		}
	})
}

// setHalt records why no further work may start, unless a cause is recorded already.
func (c *control) setHalt(cause error) {
	c.locked(func() {
		if c.halt == nil {
			c.halt = cause
		}
	})
}

// clearHalt lets work start again, unless a person has asked for a pause.
func (c *control) clearHalt() {
	c.locked(func() {
		if !c.pausing {
			c.halt = nil
		}
	})
}

func (c *control) halted() (err error) {
	c.locked(func() { err = c.halt })
	return err
}

// paused gives the reason to stop at this safe point, or nil.
func (c *control) paused() (err error) {
	c.locked(func() {
		if c.pausing {
			err = c.halt
		}
	})
	return err
}

// takeAnswer reports, once, that an answer has arrived since it was last called and that work may go on.
func (c *control) takeAnswer() (answered bool) {
	c.locked(func() { answered, c.answered = c.answered && c.halt == nil, false })
	return answered
}

// Halt keeps any further step or turn from starting.
func (d *Driver) Halt(cause error) { d.control.setHalt(cause) }

// Halted gives the reason why no further step or turn may start, or nil.
func (d *Driver) Halted() error { return d.control.halted() }

// Abort ends all work at once.
func (d *Driver) Abort(cause error) { d.control.abort(cause) }

// BeginScript starts a pass through a workflow's script. Until end is called, restart
// is called for each finished agent that a person retries. It must not block.
func (d *Driver) BeginScript(restart func(agent string)) (end func()) {
	c := d.control
	c.locked(func() { c.restartScript, c.restartAgent = false, restart })
	return func() { c.locked(func() { c.restartAgent = nil }) }
}

// ScriptOutdated reports that, since BeginScript, a person has done something that the script must run again for.
func (d *Driver) ScriptOutdated() (outdated bool) {
	d.control.locked(func() { outdated = d.control.restartScript })
	return outdated
}
