package run

import (
	"slices"

	"belay/internal/problem"
	"belay/internal/suggest"
)

// RequireOpen refuses a run that is over. A workflow that landed nothing can always go on.
func (r *Run) RequireOpen() error {
	switch {
	case r.Cancelled != nil:
		return problem.New(problem.Usage, "run %s was cancelled", r.ID).Then("belay run GOAL")
	case r.Finalized != nil && (r.Contract.Workflow == nil || r.LastSigned != nil):
		return problem.New(problem.Usage, "run %s is finalized, and its branch is yours", r.ID).Then("belay run GOAL")
	}
	return nil
}

// IsOpen reports whether the run may still change.
func (r *Run) IsOpen() bool { return r.RequireOpen() == nil }

// FindAgent is Agent for an id that a person typed.
func (r *Run) FindAgent(id string) (*Agent, error) {
	if a := r.Agent(id); a != nil {
		return a, nil
	}
	ids := make([]string, len(r.Agents))
	for i, a := range r.Agents {
		ids[i] = a.ID
	}
	return nil, problem.New(problem.Usage, "no agent %q has started in run %s%s", id, r.ID, suggest.Hint(id, ids))
}

// FindStep is Step for an id that a person typed. It does not find a step that a revision dropped.
func (r *Run) FindStep(id string) (*Step, error) {
	for _, s := range r.AllSteps() {
		if s.ID == id {
			return s, nil
		}
	}
	return nil, problem.New(problem.Usage, "run %s has no step %q%s", r.ID, id, suggest.Hint(id, r.Plan().IDs()))
}

// AllSteps lists the steps, and then the final gate.
func (r *Run) AllSteps() []*Step { return slices.Concat(r.Steps, []*Step{r.Final}) }

// StepsWhere lists the steps that pass a test. With an id, it tests only that one.
func (r *Run) StepsWhere(id string, test func(*Step) bool) ([]*Step, error) {
	candidates := r.AllSteps()
	if id != "" {
		s, err := r.FindStep(id)
		if err != nil {
			return nil, err
		}
		candidates = []*Step{s}
	}
	return slices.DeleteFunc(candidates, func(s *Step) bool { return !test(s) }), nil
}
