package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/agent/execserver"
)

const (
	maxActivity = 1 << 20 // bytes of an activity's text

	// stopLimit is how long Codex may take to stop an agent. After that it is
	// killed, since the agent would go on in the thread's next sandbox.
	stopLimit = 20 * time.Second
	// reportLimit is how long Codex may take to report the commands that ended with the sandbox.
	reportLimit = time.Second
)

// thread is an agent.Thread.
type thread struct {
	conn        *conn
	spec        agent.Spec
	id          string
	endpoint    *execserver.Endpoint
	environment environment         // how Codex knows the endpoint
	connected   *execserver.Process // the last exec-server that Codex was seen to reach
	wake        chan struct{}

	// These are guarded by conn.mu.
	members []*member  // the agent itself, then its sub-agents
	current *codexTurn // nil unless the agent has been asked to work
	pending []agent.Activity
	closed  bool
	quota   int // the percentage of the allowance that was last reported
}

func (c *conn) newThread(spec agent.Spec, endpoint *execserver.Endpoint) *thread {
	return &thread{conn: c, spec: spec, endpoint: endpoint, wake: make(chan struct{}, 1)}
}

func (t *thread) ID() string { return t.id }

func (t *thread) Close() {
	t.endpoint.Close()
	t.locked(func() {
		if t.closed {
			return
		}
		t.closed = true
		t.unloadMembers()
		if t.environment.ID != "" {
			t.conn.freeEnvironments = append(t.conn.freeEnvironments, t.environment.ID)
		}
	})
}

// unloadMembers needs conn.mu.
func (t *thread) unloadMembers() {
	for _, m := range t.members {
		m.interrupt()
		t.conn.post("thread/unsubscribe", turnRef{ThreadID: m.id})
	}
}

func (t *thread) locked(f func()) {
	t.conn.mu.Lock()
	defer t.conn.mu.Unlock()
	f()
}

func (t *thread) wakeUp() { signal(t.wake) }

// signal never blocks. The channel has room for one signal, which stands for any number.
func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// report queues an activity, so that a slow observer cannot hold up the reader.
func (t *thread) report(a agent.Activity) { t.pending = append(t.pending, a) }

// reportText keeps both ends of a long text.
func (t *thread) reportText(kind agent.ActivityKind, s string) {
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
		case <-t.conn.exited:
		case <-ctx.Done():
		}
	}
}

var errStuck = errors.New("it did not stop an agent when told to")

// stopWork ends whatever still runs: the turn and its sub-agents, which Codex
// would leave running, and then the sandbox with every command in it.
func (t *thread) stopWork(observe func(agent.Activity)) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), stopLimit, errStuck)
	defer cancel()
	err := t.await(ctx, observe, func() bool {
		idle := true
		if t.current != nil {
			t.current.stop = true
			idle = t.current.ended
		}
		for _, m := range t.members {
			m.interrupt()
			idle = idle && m.turnID == ""
		}
		return idle
	})
	t.locked(func() { t.current = nil })
	t.endpoint.Stop()
	if err != nil {
		t.conn.kill(err)
		<-t.conn.exited
		return t.conn.err
	}
	t.awaitCommandReports(observe)
	return nil
}

// awaitCommandReports passes on the output of commands that were killed. Codex
// may never report one that an interrupt caught as it started.
func (t *thread) awaitCommandReports(observe func(agent.Activity)) {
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
