package engine

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/run"
)

const (
	pollEvery  = 100 * time.Millisecond // for what other processes ask
	clockEvery = 5 * time.Second        // a crash forgets at most this much active time
)

// driver carries a run on, for as long as one command lasts. It holds the run's lock.
type driver struct {
	*ledger
	*Engine
	env      *cleanroom.Env
	redactor *redact.Redactor
	c        run.Contract
	bounds   run.Bounds
	abort    context.CancelCauseFunc
	wake     chan struct{} // another process let something go on

	landing sync.Mutex // steps land one at a time

	// These are guarded by the ledger's mutex.
	gated    int                // steps, in this command
	unheeded bool               // a person let something go on since the scheduler last looked
	halt     error              // no further step or turn starts
	pausing  bool               // and no further stage
	restart  bool               // a workflow's script must run again
	rerun    func(agent string) // starts one of its agents again, without waiting for that
	turns    map[string]*liveTurn
	held     map[string]bool // agents and steps that a person stopped
	since    time.Time       // of active time that is not yet journaled; zero while asleep
	warned   map[string]bool
}

// liveTurn is a handle on a turn under way.
type liveTurn struct {
	role   run.Role
	cancel context.CancelCauseFunc
	last   agent.ActivityKind
	ending bool // all that it has done since its last message is to report that message's usage
}

func (t *liveTurn) follow(kind agent.ActivityKind) {
	t.last, t.ending = kind, kind == agent.Message || kind == agent.Used && t.last == agent.Message
}

// drive takes the run's lock, calls work, and journals why that ended.
func (l *ledger) drive(ctx context.Context, by string, bounds run.Bounds, work func(*driver, context.Context) error) error {
	unlock, err := l.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d := &driver{
		ledger: l, Engine: l.e, bounds: bounds, abort: abort, wake: make(chan struct{}, 1), since: time.Now(),
		turns: map[string]*liveTurn{}, held: map[string]bool{}, warned: map[string]bool{},
	}
	if err := os.MkdirAll(l.e.logDir(l.id), 0o700); err != nil {
		return err
	}
	err = l.decide(false, func(r *run.Run) ([]run.Body, error) {
		d.c = r.Contract
		r.Live, l.foreign = true, d.heed
		if r.Cancelled != nil {
			return nil, unfinished(r)
		}
		return []run.Body{&run.Started{PID: os.Getpid(), By: by}}, nil
	})
	defer l.read(func(r *run.Run) { r.Live, l.foreign = false, nil })
	if err != nil {
		return err
	}

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { d.watch(watching) })
	if err = d.adopt(ctx); err == nil {
		err = work(d, ctx)
	}
	stopWatching()
	watcher.Wait()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return d.finish(err)
}

// adopt takes on the run's contract as it now is. No step may be under way.
func (d *driver) adopt(ctx context.Context) (err error) {
	var terms cleanroom.Terms
	d.read(func(r *run.Run) {
		d.c, terms = r.Contract, cleanroom.TermsOf(r.Contract)
		terms.Unapproved = !r.Approved()
	})
	d.redactor = d.newRedactor(d.c)
	d.env, err = d.newEnv(ctx, terms, d.logDir(d.id), d.redactor)
	return err
}

// finish journals the end of driving, and gives the command's error.
func (d *driver) finish(cause error) error {
	cause = blameDisk(explainSandbox(cause, d.c.Sandbox, "belay resume "+d.id))
	stop := d.stopFor(cause)
	err := d.decide(false, func(*run.Run) ([]run.Body, error) {
		if d.unheeded && d.halt == nil && (stop.Exit == problem.Paused || stop.Exit == problem.Blocked) {
			// The cause may have been answered at the last moment.
			return []run.Body{d.clock(), &run.Stopped{Exit: problem.Paused}}, nil
		}
		return []run.Body{d.clock(), stop}, nil
	})
	if stop.Exit == 0 {
		return err
	}
	return &problem.Error{Kind: stop.Exit, Cause: worded{stop.Reason, cause}, Next: stop.Next}
}

// worded is an error as it was journaled, which is redacted.
type worded struct {
	reason string
	cause  error
}

func (e worded) Error() string { return e.reason }
func (e worded) Unwrap() error { return e.cause }

func asProblem(err error) *problem.Error {
	p, _ := errors.AsType[*problem.Error](err)
	return p
}

// watch hears other processes, and keeps the clock.
func (d *driver) watch(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := errors.Join(d.catchUp(), d.account()); err != nil {
			d.abort(err)
			return
		}
	}
}

// heed acts on an event from another process.
func (d *driver) heed(e run.Event) {
	switch b := e.Body.(type) {
	case *run.Cancelled:
		d.abort(problem.New(problem.Blocked, "the run was cancelled"))
	case *run.Requested:
		switch {
		case b.Agent != "":
			d.held[b.Agent] = true
			d.interrupt(b.Agent, d.errHeld(b.Agent))
		case b.Now:
			d.abort(problem.New(problem.Interrupted, "it was stopped"))
		default:
			d.pausing = true
			d.setHalt(problem.New(problem.Paused, "it was paused"))
		}
	case *run.Retried:
		for _, id := range b.Steps {
			delete(d.held, id)
			delete(d.held, run.ReviewerID(id))
			d.interrupt(id, errAgain) // so that its worker hears the note
		}
		for _, id := range b.Agents {
			delete(d.held, id)
			if !d.interrupt(id, errAgain) {
				d.restart = true
				if d.rerun != nil {
					d.rerun(id)
				}
			}
		}
		d.restart, d.unheeded = d.restart || len(b.Steps) > 0, true
	case *run.Answered, *run.Submitted:
		d.restart, d.unheeded = true, true
	}
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// answeredMeanwhile reports, once, that a person's word came too late for the scheduler.
func (d *driver) answeredMeanwhile() (answered bool) {
	if d.catchUp() == nil { // an error comes again when the stop is journaled
		d.read(func(*run.Run) { answered, d.unheeded = d.unheeded && d.halt == nil, false })
	}
	return answered
}

func (d *driver) interrupt(agent string, cause error) bool {
	turn, live := d.turns[agent]
	if live {
		turn.cancel(cause)
	}
	return live
}

func (d *driver) setHalt(cause error) {
	if d.halt == nil {
		d.halt = cause
	}
}

// paused gives the reason to stop at this safe point, or nil.
func (d *driver) paused() (err error) {
	d.read(func(*run.Run) {
		if d.pausing {
			err = d.halt
		}
	})
	return err
}

// sleepUntil waits by the wall clock, which also passes while the machine is suspended. It is not active time.
func (d *driver) sleepUntil(ctx context.Context, until time.Time) error {
	err := d.decide(false, func(*run.Run) ([]run.Body, error) {
		note := &run.Noted{Text: "waiting until " + until.Local().Format(time.DateTime) + " for the usage limit to reset"}
		clock := d.clock()
		if d.since = (time.Time{}); !d.pausing {
			d.halt = nil
		}
		return []run.Body{clock, note}, nil
	})
	for err == nil && time.Now().Round(0).Before(until) {
		if err = d.paused(); err == nil {
			err = sleep(ctx, pollEvery)
		}
	}
	d.read(func(*run.Run) { d.since = time.Now() })
	return err
}
