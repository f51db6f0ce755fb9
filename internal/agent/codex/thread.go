package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/reap"
)

const (
	maxActivity = 1 << 20 // bytes of an activity's text

	// settleLimit is how long Codex may take to stop an agent. After that it is
	// killed, since no snapshot can be trusted while the agent might still write.
	settleLimit = 20 * time.Second
	reportLimit = 2 * time.Second
	settlePoll  = 5 * time.Millisecond
)

// thread is an agent.Thread. Its changing fields are guarded by conn.mu.
type thread struct {
	conn    *conn
	id      string
	dir     string
	mark    string // in the environment of its commands
	injects bool   // prompts bypass the turn's input
	wake    chan struct{}

	members   []*member // the agent itself, then its sub-agents
	leg       *leg      // nil unless the agent has been asked to work
	pending   []agent.Activity
	unsettled bool // a turn was cut short, so a command may have started unreported
	closed    bool
}

func (c *conn) newThread(o opened, injects bool) *thread {
	t := &thread{conn: c, id: o.Thread.ID, dir: o.Cwd, injects: injects, wake: make(chan struct{}, 1)}
	c.mu.Lock()
	defer c.mu.Unlock()
	t.adopt(t.id, o.Model)
	return t
}

func (t *thread) ID() string { return t.id }

func (t *thread) Close() {
	t.locked(func() {
		if t.closed {
			return
		}
		t.closed = true
		for _, m := range t.members {
			m.interrupt()
			t.conn.post("thread/unsubscribe", turnRef{ThreadID: m.id})
		}
	})
}

func (t *thread) locked(f func()) {
	t.conn.mu.Lock()
	defer t.conn.mu.Unlock()
	f()
}

func (t *thread) wakeUp() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// report queues an activity, so that a slow observer cannot hold up the reader.
func (t *thread) report(a agent.Activity) { t.pending = append(t.pending, a) }

// say keeps both ends of a long text.
func (t *thread) say(kind agent.ActivityKind, s string) {
	if cut := len(s) - maxActivity; cut > 0 {
		s = fmt.Sprintf("%s\n[%d bytes cut]\n%s", s[:maxActivity/2], cut, s[len(s)-maxActivity/2:])
		s = strings.ToValidUTF8(s, "")
	}
	t.report(agent.Activity{Kind: kind, Text: s})
}

// await passes on activities until done, which runs with conn.mu held, is true.
func (t *thread) await(ctx context.Context, observe func(agent.Activity), done func() bool) error {
	for {
		err := t.conn.failure() // read first, so that a dead process's last events are passed on
		var batch []agent.Activity
		var finished bool
		t.locked(func() { batch, t.pending, finished = t.pending, nil, done() })
		for _, a := range batch {
			observe(a)
		}
		switch {
		case finished:
			return nil
		case err != nil:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		select {
		case <-t.wake:
		case <-t.conn.dead:
		case <-ctx.Done():
		}
	}
}

// settle stops whatever still runs: the turn, sub-agents and commands, all of
// which Codex would leave running. Usually that is nothing, and it sends nothing.
func (t *thread) settle(observe func(agent.Activity)) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), settleLimit, errStuck)
	defer cancel()
	var busy []string
	err := t.await(ctx, observe, func() bool {
		idle := true
		if t.leg != nil {
			t.leg.stop, idle = true, t.leg.ended
		}
		busy = nil
		for _, m := range t.members {
			m.interrupt()
			idle = idle && m.turnID == ""
			if (t.unsettled || len(m.commands) > 0) && !isClosed(m.unloaded) {
				busy = append(busy, m.id)
			}
		}
		return idle
	})
	t.locked(func() { t.leg, t.unsettled = nil, false })
	for _, id := range busy {
		if err == nil {
			err = t.conn.endCommands(ctx, id)
		}
	}
	if err == nil && len(busy) > 0 {
		// Codex lists no command that an interrupt caught as it started, and ends it only later.
		err = reap.Kill(t.mark)
	}
	if err != nil {
		t.conn.kill(err)
		<-t.conn.dead
		return t.conn.err
	}
	t.awaitCommands(observe)
	return nil
}

// awaitCommands waits for the reports of killed commands. Codex may never
// report one that an interrupt caught as it started.
func (t *thread) awaitCommands(observe func(agent.Activity)) {
	ctx, cancel := context.WithTimeout(context.Background(), reportLimit)
	defer cancel()
	_ = t.await(ctx, observe, func() bool {
		return !slices.ContainsFunc(t.members, func(m *member) bool { return len(m.commands) > 0 })
	})
	t.locked(func() {
		for _, m := range t.members {
			clear(m.commands)
		}
	})
}

var errStuck = errors.New("it did not stop an agent when told to")

// endCommands waits, because Codex acknowledges the request before it acts.
func (c *conn) endCommands(ctx context.Context, id string) error {
	for {
		err := c.call(ctx, "thread/backgroundTerminals/clean", turnRef{ThreadID: id}, nil)
		if r, ok := errors.AsType[*refusal](err); ok && strings.HasPrefix(r.Message, "thread not found") {
			return nil // a sub-agent that has been unloaded, along with its commands
		} else if err != nil {
			return err
		}
		left, err := list[struct{}](ctx, c, "thread/backgroundTerminals/list", listParams{ThreadID: id})
		if len(left) == 0 {
			return err
		}
		time.Sleep(settlePoll)
	}
}
