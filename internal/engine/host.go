package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workflow"
)

// host serves one pass through a workflow's script.
type host struct {
	*driver
	readers  *cleanroom.ReaderPool
	requests chan stepRequest
	said     map[string]int // lines that earlier passes logged

	reruns sync.WaitGroup

	guard    sync.Mutex
	calls    map[string]workflow.AgentCall // that have returned, by id
	failed   map[string]string             // why, by id
	stop     error                         // the run pauses when the pass ends
	answered int                           // agents that have answered in this pass
	seen     string                        // the latest commit that step() has returned, or ""
}

// Agent replays a journaled result, or runs a read-only agent.
func (h *host) Agent(ctx context.Context, call workflow.AgentCall) (json.RawMessage, error) {
	defer h.returned(call)
	stored, known, restart := h.stored(call.Key)
	if !known {
		if restart {
			return nil, problem.New(problem.Paused, "%w", errRestart)
		}
		err := h.runAgent(ctx, call)
		if stored, known, _ = h.stored(call.Key); !known {
			return nil, h.unanswered(call.ID, err)
		}
	}
	if stored.Error != "" {
		return nil, h.fail(call.ID, stored.Error)
	}
	return stored.Result, nil
}

// returned remembers a call, in case a person restarts its agent.
func (h *host) returned(call workflow.AgentCall) {
	h.guard.Lock()
	defer h.guard.Unlock()
	h.calls[call.ID] = call
}

// runAgain starts a restarted agent at once. The next pass finds its result, or makes the call itself.
func (h *host) runAgain(ctx context.Context, id string) {
	h.guard.Lock()
	defer h.guard.Unlock()
	if call, idle := h.calls[id]; idle {
		delete(h.calls, id)
		h.reruns.Go(func() {
			defer h.returned(call)
			_ = h.runAgent(ctx, call) // the next pass meets any error again
		})
	}
}

func (h *host) stored(key string) (call run.Call, known, restart bool) {
	h.read(func(r *run.Run) { call, known = r.Calls[key]; restart = h.restart })
	return call, known, restart
}

func (h *host) runAgent(ctx context.Context, call workflow.AgentCall) error {
	model, err := h.agentModel(ctx, h.c, call)
	if err != nil {
		return &workflow.Failed{Reason: err.Error()}
	}
	talk, done, err := h.newReader(ctx, h.readers, call.ID, run.Reader, model)
	if err != nil {
		return err
	}
	defer done()
	j := job{
		agent: call.ID, phase: call.Phase, key: call.Key, role: run.Reader, talk: talk,
		turn: func(bool) agent.Turn {
			var note string
			h.read(func(r *run.Run) {
				if a := r.Agent(call.ID); a != nil {
					note = a.Note
				}
			})
			turn := agent.Turn{Prompt: prompt.Plain(call.Prompt, note, h.c.Suffix), Model: model}
			if call.Schema != nil {
				turn.Schema = call.Schema.Strict()
			}
			return turn
		},
		accept: func(answer string) (json.RawMessage, error) {
			if call.Schema != nil {
				return call.Schema.Accept(answer)
			}
			return json.Marshal(answer)
		},
	}
	before := h.countAnswers(0)
	if err = h.operate(ctx, j); err == nil {
		h.countAnswers(1)
	}
	// If others were answered meanwhile, the service is up, and the trouble is this call's own.
	if fault, ok := errors.AsType[*agent.Fault](err); ok && (isLocal(err) || fault.Kind == agent.Transient && h.countAnswers(0) > before) {
		return &workflow.Failed{Reason: "it could not run: " + fault.Message}
	}
	return err
}

func (h *host) countAnswers(more int) int {
	h.guard.Lock()
	defer h.guard.Unlock()
	h.answered += more
	return h.answered
}

// unanswered is the error of a call with no journaled end. A later pass makes the call again.
func (h *host) unanswered(id string, err error) error {
	if failed, ok := errors.AsType[*workflow.Failed](err); ok {
		return h.fail(id, failed.Reason)
	}
	if _, held := errors.AsType[*heldError](err); held { // before it started
		return h.fail(id, "it was stopped")
	}
	if err == nil {
		err = problem.New(problem.Paused, "%w", errRestart) // a person restarted it as it ended
	} else if !isLocal(err) {
		h.read(func(*run.Run) { h.setHalt(err) })
	}
	return err
}

func (h *host) fail(id, reason string) error {
	h.guard.Lock()
	defer h.guard.Unlock()
	h.failed[id] = reason
	return &workflow.Failed{Reason: reason}
}

// Step takes a change through the gates, inside the approved scope and with the approved checks.
func (h *host) Step(ctx context.Context, call workflow.StepCall) (json.RawMessage, error) {
	if err := h.addStep(ctx, call); err != nil {
		if problem.KindOf(err) != problem.Usage {
			return nil, err
		}
		cause, _ := parts(err)
		return nil, h.fail(call.ID, cause)
	}
	reply := make(chan error, 1)
	h.requests <- stepRequest{call.ID, reply}
	err := <-reply

	var status run.StepStatus
	var waits error
	h.read(func(r *run.Run) {
		step := r.Step(call.ID)
		status, waits = r.StepStatus(step), holdUp(r, []*run.Step{step})
		if step.Gate != nil {
			h.see(r, step.Gate.Commit)
		}
	})
	switch {
	case status.Commit != "":
		return json.Marshal(workflow.StepResult{ID: status.ID, Commit: status.Commit, Attempts: status.Attempts, SetAside: status.SetAside})
	case err != nil:
		return nil, err
	case problem.KindOf(waits) == problem.Blocked:
		return nil, h.fail(call.ID, status.Reason)
	case waits == nil && h.bounds.Steps == 0:
		return nil, h.fail(call.ID, "a step that it needs has no gate")
	case waits == nil:
		waits = bound("it reached the bound that was asked for")
	}
	// The script must not act on a step that may yet land, so the pass ends here.
	h.guard.Lock()
	defer h.guard.Unlock()
	if h.stop == nil {
		h.stop = waits
	}
	return nil, problem.New(problem.Paused, "%w", waits)
}

// see notes a gate that the script has been told of.
func (h *host) see(r *run.Run, commit string) {
	h.guard.Lock()
	defer h.guard.Unlock()
	at := func(commit string) int {
		return slices.IndexFunc(r.Gates, func(g run.Gate) bool { return g.Commit == commit })
	}
	if at(commit) > at(h.seen) {
		h.seen = commit
	}
}

func (h *host) addStep(ctx context.Context, call workflow.StepCall) error {
	var known bool
	var unknownNeed string
	step := call.Step
	h.read(func(r *run.Run) {
		known = r.Step(call.ID) != nil
		for _, need := range step.Needs {
			if r.Step(need) == nil || need == run.FinalID {
				unknownNeed = need
			}
		}
	})
	switch {
	case known:
		return nil
	case h.c.ReadOnly():
		return problem.New(problem.Usage, "this workflow was approved as read-only")
	case unknownNeed != "":
		return problem.New(problem.Usage, "it needs %q, which is no earlier step", unknownNeed)
	case step.Network && !h.c.Given.Network:
		return problem.New(problem.Usage, "it asks for the network, which was not approved; run the workflow with --network")
	case step.Prewalk && h.c.Prewalk == nil:
		return problem.New(problem.Usage, "it asks for a prewalk, whose models were not approved; run the workflow with --prewalk")
	}
	needs := step.Needs
	step.ID, step.Checks, step.Needs = call.ID, h.c.Plan.Checks, nil
	if len(step.Scope) == 0 {
		step.Scope = h.c.Workflow.Scope
	}
	impose(h.c.Given, &step)
	step, err := h.allowed(step, step.Scope)
	if err != nil {
		return err
	}
	if len(call.Likely) > 0 {
		if step, err = h.allowed(step, slices.Concat(step.Scope, call.Likely)); err != nil {
			step.Scope = h.c.Workflow.Scope
		}
	}
	step.Needs = needs
	model, err := h.stepModel(ctx, h.c, step)
	if err != nil {
		return err
	}
	return h.record(&run.StepAdded{Key: call.Key, Step: step, Model: model})
}

// allowed gives a step a scope, normalized. If that is not inside the approved one, it gives the step as it was.
func (h *host) allowed(step plan.Step, scope []string) (plan.Step, error) {
	p := plan.Plan{Goal: step.Goal, Steps: []plan.Step{step}}
	p.Steps[0].Scope = scope
	if err := p.Normalize(); err != nil {
		return step, err
	}
	if err := plan.Within(h.c.Workflow.Scope, p.Steps[0], h.c.Plan.Checks, h.c.Protected); err != nil {
		return step, err
	}
	return p.Steps[0], nil
}

// Queue journals the agents that wait for room, other than those that will be replayed.
func (h *host) Queue(calls []workflow.Call) {
	queued := &run.Queued{}
	h.read(func(r *run.Run) {
		for _, call := range calls {
			if r.Agent(call.ID) == nil {
				queued.Agents = append(queued.Agents, run.QueuedAgent{ID: call.ID, Phase: call.Phase})
			}
		}
	})
	if len(queued.Agents) > 0 {
		h.remark(queued)
	}
}

// Phase journals a change of phase.
func (h *host) Phase(title string) { h.remark(&run.Phase{Title: title}) }

// Log journals a script's line, unless an earlier pass did.
func (h *host) Log(line string) {
	line = text.Clip(h.redactor.String(line), 4000)
	if h.said[line]--; h.said[line] < 0 {
		h.remark(&run.Noted{Text: line})
	}
}

func (h *host) remark(body run.Body) {
	if err := h.record(body); err != nil {
		h.abort(err)
	}
}

// Budget is what the run has spent.
func (h *host) Budget() (b workflow.Budget) {
	h.read(func(r *run.Run) {
		b = workflow.Budget{Ops: r.Ops, MaxOps: r.MaxOps(), MaxTokens: h.c.Budget.Tokens, Tokens: r.KnownTokens()}
	})
	return b
}

// Lines looks at the branch as far as the script has seen it, so that a replay gets the same answer.
func (h *host) Lines(ctx context.Context, path string) (n int, exists bool) {
	h.guard.Lock()
	commit := h.seen
	h.guard.Unlock()
	if commit == "" {
		commit = h.c.Base
	}
	data, err := h.Repo.ReadFile(ctx, commit, path)
	if n = bytes.Count(data, []byte("\n")); len(data) > 0 && data[len(data)-1] != '\n' {
		n++
	}
	return n, err == nil
}
