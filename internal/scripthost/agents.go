package scripthost

import (
	"context"
	"encoding/json"
	"errors"

	"belay/internal/agent"
	"belay/internal/driver"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/workflow"
)

// Agent replays a journaled result, or runs a read-only agent.
func (h *host) Agent(ctx context.Context, call workflow.AgentCall) (json.RawMessage, error) {
	defer h.returned(call)
	stored, known := h.stored(call.Key)
	if !known {
		if h.driver.ScriptOutdated() {
			return nil, problem.New(problem.Paused, "%w", errRestart)
		}
		err := h.runAgent(ctx, call)
		if stored, known = h.stored(call.Key); !known {
			return nil, h.unansweredError(call.ID, err)
		}
	}
	if stored.Error != "" {
		return nil, h.fail(call.ID, stored.Error)
	}
	return stored.Result, nil
}

// returned remembers a call, in case a person restarts its agent.
func (h *host) returned(call workflow.AgentCall) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls[call.ID] = call
}

// runAgain starts a restarted agent at once. The next pass finds its result, or makes the call itself.
func (h *host) runAgain(ctx context.Context, id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if call, idle := h.calls[id]; idle {
		delete(h.calls, id)
		h.reruns.Go(func() {
			defer h.returned(call)
			_ = h.runAgent(ctx, call) // the next pass meets any error again
		})
	}
}

func (h *host) stored(key string) (call run.Call, known bool) {
	h.ledger.Read(func(r *run.Run) { call, known = r.Calls[key] })
	return call, known
}

func (h *host) runAgent(ctx context.Context, call workflow.AgentCall) error {
	model, err := h.models.AgentModel(ctx, h.contract, call)
	if err != nil {
		return &workflow.Failed{Reason: err.Error()}
	}
	turn := func(note string) agent.Turn {
		turn := agent.Turn{Prompt: prompt.Plain(call.Prompt, note, h.contract.Suffix), Model: model}
		if call.Schema != nil {
			turn.Schema = call.Schema.Strict()
		}
		return turn
	}
	accept := func(answer string) (json.RawMessage, error) {
		if call.Schema != nil {
			return call.Schema.Accept(answer)
		}
		return json.Marshal(answer)
	}
	before := h.answered.Load()
	if err = h.driver.Ask(ctx, run.TurnStarted{Agent: call.ID, Role: run.Reader, Phase: call.Phase, Key: call.Key}, turn, accept); err == nil {
		h.answered.Add(1)
	}
	// If others were answered meanwhile, the service is up, and the trouble is this call's own.
	// An outage may also have begun since, so a patient driver first waits and tries the call again.
	if fault, ok := errors.AsType[*agent.Fault](err); ok && (driver.IsLocal(err) || fault.Kind == agent.Transient && !h.driver.WaitsFor(call.ID) && h.answered.Load() > before) {
		return &workflow.Failed{Reason: "it could not run: " + fault.Message}
	}
	return err
}

// unansweredError is the error of a call with no journaled end. A later pass makes the call again.
func (h *host) unansweredError(id string, err error) error {
	if failed, ok := errors.AsType[*workflow.Failed](err); ok {
		return h.fail(id, failed.Reason)
	}
	if _, held := errors.AsType[*driver.StoppedError](err); held { // before it started
		return h.fail(id, "it was stopped")
	}
	if err == nil {
		err = problem.New(problem.Paused, "%w", errRestart) // a person restarted it as it ended
	} else if !driver.IsLocal(err) {
		h.driver.Halt(err)
	}
	return err
}

// Queue journals the agents that wait for room, other than those that will be replayed.
func (h *host) Queue(calls []workflow.Call) {
	queued := &run.Queued{}
	h.ledger.Read(func(r *run.Run) {
		for _, call := range calls {
			if r.Agent(call.ID) == nil {
				queued.Agents = append(queued.Agents, run.QueuedAgent{ID: call.ID, Phase: call.Phase})
			}
		}
	})
	if len(queued.Agents) > 0 {
		h.record(queued)
	}
}
