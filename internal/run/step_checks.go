package run

import (
	"slices"

	"belay/internal/git"
	"belay/internal/plan"
)

// ChecksFor lists what a step's change must pass on top of onto: its own
// checks, those of steps gated since its base, and those of steps whose scope it touches.
func (r *Run) ChecksFor(s *Step, onto git.Hash) []plan.Check {
	var p plan.Plan
	if s.ID == FinalID {
		p.Checks = s.Checks
		for _, g := range r.Gates {
			p.Steps = append(p.Steps, r.Step(g.Step).Step)
		}
		return p.AllChecks()
	}
	p.Steps = append([]plan.Step{s.Step}, r.StepsToRecheck(s, onto)...)
	return p.AllChecks()
}

// StepsToRecheck lists the gated steps that a step's change could break on top of onto.
func (r *Run) StepsToRecheck(s *Step, onto git.Hash) (steps []plan.Step) {
	a := s.Last()
	paths := a.Paths()
	known := map[git.Hash]bool{} // the gates that had landed when this attempt began
	for g := r.gatesByCommit[string(a.Base)]; g != nil; g = r.gatesByCommit[string(g.Parent)] {
		known[g.Commit] = true
	}
	for _, g := range r.Gates {
		other := r.Step(g.Step).Step
		touched := func(path string) bool { return plan.Match(other.Scope, path) }
		if !known[g.Commit] && onto != a.Base || known[g.Commit] && slices.ContainsFunc(paths, touched) {
			steps = append(steps, other)
		}
	}
	return steps
}
