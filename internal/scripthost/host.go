package scripthost

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/driver"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
	"belay/internal/workflow"
)

// host serves one pass through a workflow's script.
type host struct {
	driver   *driver.Driver
	ledger   *runstore.Ledger
	contract run.Contract
	repo     *git.Repo
	models   *proposal.Proposer
	requests chan driver.StepRequest
	logged   map[string]int // lines that earlier passes logged

	reruns   sync.WaitGroup
	answered atomic.Int64 // agents that have answered in this pass

	mu     sync.Mutex
	calls  map[string]workflow.AgentCall // that have returned, by id
	failed map[string]string             // why, by id
	stop   error                         // the run pauses when the pass ends
	seen   git.Hash                      // the latest commit that step() has returned, or ""
}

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

// unanswered is the error of a call with no journaled end. A later pass makes the call again.
func (h *host) unanswered(id string, err error) error {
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

func (h *host) fail(id, reason string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failed[id] = reason
	return &workflow.Failed{Reason: reason}
}

// Step takes a change through the gates, inside the approved scope and with the approved checks.
func (h *host) Step(ctx context.Context, call workflow.StepCall) (json.RawMessage, error) {
	if err := h.addStep(ctx, call); err != nil {
		if problem.KindOf(err) != problem.Usage {
			return nil, err
		}
		cause, _ := problem.Parts(err)
		return nil, h.fail(call.ID, cause)
	}
	reply := make(chan error, 1)
	h.requests <- driver.StepRequest{ID: call.ID, Reply: reply}
	err := <-reply

	var status run.StepStatus
	var waits error
	h.ledger.Read(func(r *run.Run) {
		step := r.Step(call.ID)
		status, waits = r.StepStatus(step), driver.HeldSteps(r, []*run.Step{step})
		if step.Gate != nil {
			h.see(r, step.Gate.Commit)
		}
	})
	switch {
	case status.Commit != "":
		return json.Marshal(workflow.StepResult{ID: status.ID, Commit: string(status.Commit), Attempts: status.Attempts, SetAside: status.SetAside})
	case err != nil:
		return nil, err
	case problem.KindOf(waits) == problem.Blocked:
		return nil, h.fail(call.ID, status.Reason)
	case waits == nil && h.driver.Bounds().Steps == 0:
		return nil, h.fail(call.ID, "a step that it needs has no gate")
	case waits == nil:
		waits = driver.AtBound("it reached the bound that was asked for")
	}
	// The script must not act on a step that may yet land, so the pass ends here.
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stop == nil {
		h.stop = waits
	}
	return nil, problem.New(problem.Paused, "%w", waits)
}

// see notes a gate that the script has been told of.
func (h *host) see(r *run.Run, commit git.Hash) {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := func(commit string) int {
		return slices.IndexFunc(r.Gates, func(g run.Gate) bool { return g.Commit == git.Hash(commit) })
	}
	if at(string(commit)) > at(string(h.seen)) {
		h.seen = commit
	}
}

func (h *host) addStep(ctx context.Context, call workflow.StepCall) error {
	var known bool
	var unknownNeed string
	step := call.Step
	h.ledger.Read(func(r *run.Run) {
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
	case h.contract.ReadOnly():
		return problem.New(problem.Usage, "this workflow was approved as read-only")
	case unknownNeed != "":
		return problem.New(problem.Usage, "it needs %q, which is no earlier step", unknownNeed)
	case step.Network && !h.contract.Given.Network:
		return problem.New(problem.Usage, "it asks for the network, which was not approved; run the workflow with --network")
	case step.Prewalk && h.contract.Prewalk == nil:
		return problem.New(problem.Usage, "it asks for a prewalk, whose models were not approved; run the workflow with --prewalk")
	}
	needs := step.Needs
	step.ID, step.Checks, step.Needs = call.ID, h.contract.Plan.Checks, nil
	if len(step.Scope) == 0 {
		step.Scope = h.contract.Workflow.Scope
	}
	step.Impose(h.contract.Given)
	step, err := h.allowed(step, step.Scope)
	if err != nil {
		return err
	}
	if len(call.Likely) > 0 {
		if step, err = h.allowed(step, slices.Concat(step.Scope, call.Likely)); err != nil {
			step.Scope = h.contract.Workflow.Scope
		}
	}
	step.Needs = needs
	model, err := h.models.StepModel(ctx, h.contract, step)
	if err != nil {
		return err
	}
	return h.ledger.Record(&run.StepAdded{Key: call.Key, Step: step, Model: model})
}

// allowed gives a step a scope, normalized. If that is not inside the approved one, it gives the step as it was.
func (h *host) allowed(step plan.Step, scope []string) (plan.Step, error) {
	p := plan.Plan{Goal: step.Goal, Steps: []plan.Step{step}}
	p.Steps[0].Scope = scope
	if err := p.Normalize(); err != nil {
		return step, err
	}
	if err := plan.Within(h.contract.Workflow.Scope, p.Steps[0], h.contract.Plan.Checks, h.contract.Protected); err != nil {
		return step, err
	}
	return p.Steps[0], nil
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

// Phase journals a change of phase.
func (h *host) Phase(title string) { h.record(&run.Phase{Title: title}) }

// Log journals a script's line, unless an earlier pass did.
func (h *host) Log(line string) {
	line = text.Clip(h.driver.Redactor().String(line), 4000)
	if h.logged[line]--; h.logged[line] < 0 {
		h.record(&run.Noted{Text: line})
	}
}

func (h *host) record(body run.Body) {
	if err := h.ledger.Record(body); err != nil {
		h.driver.Abort(err)
	}
}

// Budget is what the run has spent.
func (h *host) Budget() (b workflow.Budget) {
	h.ledger.Read(func(r *run.Run) {
		b = workflow.Budget{Ops: r.Ops, MaxOps: r.MaxOps(), MaxTokens: h.contract.Budget.Tokens, Tokens: r.KnownTokens()}
	})
	return b
}
