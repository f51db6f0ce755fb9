package proposal

import (
	"slices"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// Grant gives the events that revise the plan so that a step has what its open question needs, and
// approve that. Nothing else in the contract changes, so other steps may be at work meanwhile.
func Grant(r *run.Run, id, by string) ([]run.Body, error) {
	c, question := r.Contract, r.OpenQuestion(id)
	switch {
	case question.Needs() == "":
		return nil, problem.New(problem.Usage, "%s asked for no path and no network, so there is nothing to grant; answer in words", id)
	case c.Workflow != nil:
		return nil, problem.New(problem.Usage, "a workflow's script sets the scope and network of its steps; edit that and resume, or answer in words")
	case !r.Approved():
		return nil, problem.New(problem.Paused, "a revision of the plan is waiting; approve or reject that first").Then("belay plan show " + r.ID)
	}
	step := r.Step(id).Step
	step.Scope, step.Network = union(step.Scope, question.Paths), step.Network || question.Network

	// The step is normalized alone, which leaves the other steps exactly as they are.
	alone := plan.Plan{Goal: c.Plan.Goal, Steps: []plan.Step{step}}
	alone.Steps[0].Scope, alone.Steps[0].Needs = slices.Clone(step.Scope), nil
	if err := alone.Normalize(); err != nil {
		return nil, problem.New(problem.Usage, "what step %q asks for cannot be granted: %w", id, err).Then("belay plan edit " + r.ID)
	}
	step.Scope = alone.Steps[0].Scope
	scope := plan.NewScope(step, c.Plan.AllChecks(), c.Protected)
	for _, path := range question.Paths {
		if why := scope.Refuses(path, false); why != "" {
			return nil, problem.New(problem.Usage, "%s cannot be granted: %s", path, why).Then("belay plan edit " + r.ID)
		}
	}
	c.Plan.Steps = slices.Clone(c.Plan.Steps)
	c.Plan.Steps[slices.Index(c.Plan.IDs(), id)] = step
	bodies, err := Revision(r, c, "step "+id+" was granted what it asked for")
	for _, body := range bodies {
		if revised, ok := body.(*run.Revised); ok {
			return append(bodies, &run.Approved{Digest: revised.Digest, By: by}), err
		}
	}
	return bodies, err
}
