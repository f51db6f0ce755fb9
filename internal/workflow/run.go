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

// Run runs a script and gives what it returned. It returns only once every
// call of the host has, those that the script did not await included.
//
// A script's own error has the kind problem.Usage before its first agent or
// step, and problem.Blocked after. A host's error, or the cause of ctx's end,
// is returned as it is.
func Run(ctx context.Context, script Script, args json.RawMessage, limits Limits, host Host) (json.RawMessage, error) {
	m, err := newMachine(script, limits, host.Budget)
	if err != nil {
		return nil, err
	}
	defer m.close()
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &dispatcher{machine: m, host: host, answers: make(chan answer)}
	err = d.loop(calls, args)
	if problem.KindOf(err) != problem.Paused {
		cancel()
	}
	for d.running() > 0 {
		d.next()
	}
	if f, ok := errors.AsType[*fault](err); ok && d.worked {
		return nil, f.problem(script, problem.Blocked)
	} else if ok {
		return nil, f.problem(script, problem.Usage)
	} else if err != nil {
		return nil, err
	}
	return m.result, nil
}

// dispatcher hands a machine's requests to the host, in the order they were made.
type dispatcher struct {
	*machine
	host                   Host
	answers                chan answer
	agents, steps, lookups lane
	worked                 bool
}

// lane holds requests of one kind. One that waits costs no goroutine.
type lane struct {
	waiting []request
	running int
}

func (d *dispatcher) loop(ctx context.Context, args json.RawMessage) error {
	err := d.start(ctx, args)
	for {
		d.tell()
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
		err = d.settle(ctx, a)
	}
	if d.result == nil {
		return neverSettles()
	}
	return nil
}

func (d *dispatcher) tell() {
	for _, n := range d.notes {
		if n.phase {
			d.host.Phase(n.text)
		} else {
			d.host.Log(n.text)
		}
	}
	d.notes = nil
}

func (d *dispatcher) dispatch(ctx context.Context) {
	earlier := len(d.agents.waiting)
	for _, r := range d.requests {
		l := d.lane(r)
		l.waiting = append(l.waiting, r)
		d.worked = d.worked || l != &d.lookups
	}
	d.requests = nil
	asked := len(d.agents.waiting) - earlier
	d.fill(ctx, &d.agents, max(1, min(cmp.Or(d.limits.Concurrency, d.meta.Concurrency), MaxConcurrency)))
	d.fill(ctx, &d.steps, d.counts.steps)
	d.fill(ctx, &d.lookups, lookupsAtOnce)
	var queued []Call
	for _, r := range d.agents.waiting[max(0, len(d.agents.waiting)-asked):] {
		queued = append(queued, r.agent.Call)
	}
	if len(queued) > 0 {
		d.host.Queue(queued)
	}
}

func (d *dispatcher) fill(ctx context.Context, l *lane, most int) {
	for ; l.running < most && len(l.waiting) > 0; l.running++ {
		r := l.waiting[0]
		l.waiting[0], l.waiting = request{}, l.waiting[1:]
		go func() { d.answers <- ask(ctx, d.host, r) }()
	}
}

func (d *dispatcher) lane(r request) *lane {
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
	d.lane(a.request).running--
	return a
}

func ask(ctx context.Context, host Host, r request) answer {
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
		if n, exists := host.Lines(ctx, r.path); exists {
			a.value = strconv.AppendInt(nil, int64(n), 10)
		}
	}
	if a.err == nil && len(a.value) > 0 && !json.Valid(a.value) {
		a.err = fmt.Errorf("the result of %s is not JSON", r.callID())
	}
	return a
}
