package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"belay/internal/problem"
)

// lookupsAtOnce bounds Host.Lines and Host.Changes, which start processes.
const lookupsAtOnce = 4

// Run runs a script and gives what it returned. It waits for every call
// of the host to return, even one that the script did not await.
//
// A script's own error has the kind problem.Usage before its first agent or
// step, and problem.Blocked after. A host's error, or the cause of ctx's end,
// is returned as it is.
func Run(ctx context.Context, script Script, args json.RawMessage, limits Limits, host Host) (json.RawMessage, error) {
	m, err := newInterpreter(script, limits, host.Budget)
	if err != nil {
		return nil, err
	}
	defer m.close()
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &dispatcher{pass: m, host: host, answers: make(chan answer)}
	err = d.loop(calls, args)
	if problem.KindOf(err) != problem.Paused {
		cancel()
	}
	for d.running() > 0 {
		d.next()
	}
	if f, ok := errors.AsType[*scriptError](err); ok && d.startedWork {
		return nil, f.problem(script, problem.Blocked)
	} else if ok {
		return nil, f.problem(script, problem.Usage)
	} else if err != nil {
		return nil, err
	}
	return m.result, nil
}

// dispatcher hands an interpreter's requests to the host, in the order they were made.
type dispatcher struct {
	pass                   *interpreter
	host                   Host
	answers                chan answer
	agents, steps, lookups requestQueue
	startedWork            bool
}

// requestQueue holds requests of one kind. A waiting request costs no goroutine.
type requestQueue struct {
	waiting []request
	running int
}

// loop alternates between the script and the host: it starts the requests that the script
// has made, waits for one answer, and lets the script run on. It ends when nothing is running.
func (d *dispatcher) loop(ctx context.Context, args json.RawMessage) error {
	err := d.pass.start(ctx, args)
	for {
		d.flushNotes()
		if err != nil {
			return err
		}
		d.dispatch(ctx)
		if d.running() == 0 {
			break
		}
		a := d.next()
		if _, failed := errors.AsType[*Failed](a.err); a.err != nil && !failed {
			return a.err
		}
		err = d.pass.deliver(ctx, a)
	}
	if d.pass.result == nil {
		return deadlockError()
	}
	return nil
}

func (d *dispatcher) flushNotes() {
	for _, n := range d.pass.notes {
		if n.phase {
			d.host.Phase(n.text)
		} else {
			d.host.Log(n.text)
		}
	}
	d.pass.notes = nil
}

func (d *dispatcher) dispatch(ctx context.Context) {
	earlier := len(d.agents.waiting)
	for _, r := range d.pass.requests {
		l := d.queueFor(r)
		l.waiting = append(l.waiting, r)
		d.startedWork = d.startedWork || l != &d.lookups
	}
	d.pass.requests = nil
	asked := len(d.agents.waiting) - earlier
	d.startWaiting(ctx, &d.agents, max(1, min(cmp.Or(d.pass.limits.Concurrency, d.pass.meta.Concurrency), MaxConcurrency)))
	d.startWaiting(ctx, &d.steps, d.pass.counts.steps)
	d.startWaiting(ctx, &d.lookups, lookupsAtOnce)
	var queued []Call
	for _, r := range d.agents.waiting[max(0, len(d.agents.waiting)-asked):] {
		queued = append(queued, r.agent.Call)
	}
	if len(queued) > 0 {
		d.host.Queue(queued)
	}
}

func (d *dispatcher) startWaiting(ctx context.Context, l *requestQueue, most int) {
	for ; l.running < most && len(l.waiting) > 0; l.running++ {
		r := l.waiting[0]
		l.waiting[0], l.waiting = request{}, l.waiting[1:]
		go func() { d.answers <- callHost(ctx, d.host, r) }()
	}
}

func (d *dispatcher) queueFor(r request) *requestQueue {
	switch {
	case r.agent != nil:
		return &d.agents
	case r.step != nil:
		return &d.steps
	}
	return &d.lookups
}

func (d *dispatcher) running() int { return d.agents.running + d.steps.running + d.lookups.running }

func (d *dispatcher) next() answer {
	a := <-d.answers
	d.queueFor(a.request).running--
	return a
}

func callHost(ctx context.Context, host Host, r request) answer {
	a := answer{request: r}
	switch {
	case r.agent != nil:
		a.value, a.err = host.Agent(ctx, *r.agent)
	case r.step != nil:
		a.value, a.err = host.Step(ctx, *r.step)
	case r.span != nil:
		var changes *Changes
		if changes, a.err = host.Changes(ctx, *r.span); a.err == nil {
			a.value, a.err = json.Marshal(changes)
		}
	case insideRoot(r.path):
		n, exists, err := host.Lines(ctx, r.path)
		a.err = err
		if exists {
			a.value = strconv.AppendInt(nil, int64(n), 10)
		}
	}
	if a.err == nil && len(a.value) > 0 && !json.Valid(a.value) {
		a.err = fmt.Errorf("the result of %s is not JSON", r.callID())
	}
	return a
}
