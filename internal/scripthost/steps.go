package scripthost

import (
	"context"
	"encoding/json"
	"slices"

	"belay/internal/driver"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/workflow"
)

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
			h.noteGate(r, step.Gate.Commit)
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

// noteGate notes a gate that the script has been told of.
func (h *host) noteGate(r *run.Run, commit git.Hash) {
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
