package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/ctxutil"
	"belay/internal/problem"
	"belay/internal/run"
)

// faultRetries is how often a turn that could not run is tried again, on top of the backend's own retries.
const faultRetries = 3

// operation is one turn that counts against the budget, however many tries it takes.
type operation struct {
	// start names the agent, and its role and step or call.
	start run.TurnStarted
	// try makes one try. It reads the run anew, since a person may have added a note.
	try func(ctx context.Context, t tryInfo, report attempt.Reporter) (attempt.Result, error)
	// evidence gives the events that are journaled with the end of a turn that was answered. It may be nil.
	evidence func(ctx context.Context, result attempt.Result) ([]run.Body, error)
}

// tryInfo says what became of an operation's earlier tries.
type tryInfo struct {
	interrupted bool // the last was cut short
	contextFull bool // the last did not fit in its thread
}

// operate carries out an operation, and tries again with backoff while the service is at fault.
func (d *Driver) operate(ctx context.Context, op operation) error {
	var t tryInfo
	faults, usedFreshThread := 0, false
	for {
		err := d.tryOnce(ctx, op, t)
		fault, isFault := errors.AsType[*agent.Fault](err)
		switch {
		case errors.Is(err, errRestarted):
			t, faults = tryInfo{}, 0
		case !isFault || problem.As(err) != nil:
			return err
		case fault.Kind == agent.Transient && faults < faultRetries:
			if err := d.backOff(ctx, op.start.Agent, err, d.config.Backoff<<faults); err != nil {
				return err
			}
			t, faults = tryInfo{interrupted: true}, faults+1
		case fault.Kind == agent.ContextFull && op.start.Role == run.Worker && !usedFreshThread:
			t, usedFreshThread = tryInfo{interrupted: true, contextFull: true}, true
		default:
			return d.serviceError(op.start, fault)
		}
	}
}

func (d *Driver) backOff(ctx context.Context, who string, cause error, delay time.Duration) error {
	why := "the model service failed"
	if silent, ok := errors.AsType[*silentError](cause); ok {
		why = silent.Error()
	}
	d.config.Observe(who, agent.Activity{Kind: agent.Notice, Text: why + "; trying again in " + delay.String()})
	return ctxutil.Sleep(ctx, delay)
}

func (d *Driver) tryOnce(ctx context.Context, op operation, t tryInfo) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The turn is tracked before it is admitted, so that no request to stop it can fall in between.
	defer d.control.track(op.start.Agent, op.start.Role, cancel)()
	d.ledger.Read(func(r *run.Run) { err = d.admit(r, op.start.Role, op.start.Agent, op.start.Step) })
	if err != nil {
		return err
	}
	resetIdleTimer, stopWatching := watchSilence(d.idleTimeout(), cancel)
	result, err := op.try(ctx, t, func(p attempt.Progress) error {
		resetIdleTimer()
		return d.onProgress(op.start, p)
	})
	stopWatching()
	if result.Turn == nil {
		return ctxutil.CauseOr(ctx, err)
	}
	if err == nil {
		d.serviceAnswered()
		d.control.outage.reset()
	}
	var evidence []run.Body
	if err == nil && op.evidence != nil {
		evidence, err = op.evidence(context.WithoutCancel(ctx), result)
	}
	if err == nil && op.start.Key != "" {
		result.Turn.Result = result.Answer
	}
	// A turn's end and its evidence are one transaction.
	return cmp.Or(d.ledger.Record(append([]run.Body{result.Turn}, evidence...)...), err)
}

// onProgress journals what a budget or a receipt needs of a turn, and passes the rest on.
func (d *Driver) onProgress(start run.TurnStarted, p attempt.Progress) error {
	if p.Start != nil {
		start.Model, start.Thread, start.Log = p.Start.Model, p.Start.Thread, p.Start.Log
		return d.ledger.Decide(func(r *run.Run) ([]run.Body, error) {
			return []run.Body{&start}, d.admit(r, start.Role, start.Agent, start.Step)
		})
	}
	a := p.Activity
	if a.Kind == agent.Quota {
		d.enforceQuota(a.Allowance)
		return nil
	}
	if a.Kind != agent.Notice {
		d.serviceAnswered()
	}
	d.control.noteActivity(start.Agent, a.Kind)
	switch a.Kind {
	case agent.Used:
		return errors.Join(d.ledger.Record(&run.Used{Agent: start.Agent, Model: a.Model, Tokens: a.Tokens, Tools: p.Tools}), d.enforceBudget())
	case agent.HandedOff:
		return d.ledger.Record(&run.HandedOff{Agent: start.Agent, Model: a.Model})
	case agent.Todo:
		if err := d.recordList(start.Step); err != nil {
			return err
		}
	}
	d.config.Observe(start.Agent, a)
	return nil
}

// recordList journals the first to-do list of a step that prewalks.
func (d *Driver) recordList(id string) error {
	return d.ledger.Decide(func(r *run.Run) ([]run.Body, error) {
		if s := r.Step(id); s != nil && r.Contract.Prewalks(s.Step) && !s.Thread.Listed {
			return []run.Body{&run.Listed{Step: id}}, nil
		}
		return nil, nil
	})
}

// Ask puts a question about the branch as it is to a read-only agent.
// start names the agent. turn builds the request, given a person's note for the agent.
func (d *Driver) Ask(ctx context.Context, start run.TurnStarted, turn func(note string) agent.Turn, accept func(answer string) (json.RawMessage, error)) error {
	return d.operate(ctx, d.question(start, turn, accept))
}

func (d *Driver) question(start run.TurnStarted, turn func(note string) agent.Turn, accept func(string) (json.RawMessage, error)) operation {
	return operation{start: start, try: func(ctx context.Context, _ tryInfo, report attempt.Reporter) (attempt.Result, error) {
		return d.local.Ask(ctx, attempt.Question{
			Terms: d.terms, Agent: start.Agent, Role: start.Role, Commit: d.ledger.Tip(), Backend: d.contract.BackendFor(start.Role),
			Turn: turn(d.noteFor(start.Agent)), Accept: accept,
		}, report)
	}}
}

// noteFor is the note with which a person retried an agent, or "".
func (d *Driver) noteFor(id string) (note string) {
	d.ledger.Read(func(r *run.Run) {
		if a := r.Agent(id); a != nil {
			note = a.Note
		}
	})
	return note
}
