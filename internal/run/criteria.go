package run

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/text"
)

// maxStepCriteria is how many criteria of steps the final review answers one by one. More are asked
// in groups, which keeps the verdict's schema within what the model service accepts.
const maxStepCriteria = 200

// DoneFor is a step's criteria, and the plan's if it is the only step.
func (r *Run) DoneFor(s *Step) []string { return appendNew(slices.Clone(s.Done), r.planDone()...) }

// Criteria are what the reviewer of an attempt must answer.
func (r *Run) Criteria(s *Step) []string {
	criteria := r.DoneFor(s)
	if s.ID == FinalID {
		criteria = appendNew(criteria, r.wholeCriteria()...)
	}
	if len(criteria) == 0 {
		criteria = []string{"The change achieves its goal."}
	}
	if s.ID == FinalID {
		return slices.Concat(criteria, r.gatedCriteria(), s.Last().evidenceCriteria())
	}
	var edited []string
	for _, f := range s.Last().Files {
		if plan.IsTest(f.Path) && f.Change != "added" { // an added line can be a skip
			edited = append(edited, f.Path)
		}
	}
	if len(edited) > 0 {
		criteria = append(criteria, "The edits to existing tests ("+text.List(edited, 50)+
			") are justified by the goal: no test is skipped, removed or weakened to make a check pass.")
	}
	for _, rule := range r.Contract.Agents.RulesForFiles(s.Last().Paths()) {
		criteria = append(criteria, "The change keeps the repository's rule. "+rule)
	}
	return append(criteria, s.Last().evidenceCriteria()...)
}

// wholeCriteria are what the whole branch must meet. A plan from the planner may have left
// something out, so it is also judged against the goal.
func (r *Run) wholeCriteria() []string {
	c := r.Contract
	if !c.Agents.Planned {
		return c.Plan.Done
	}
	goal := wholeGoal
	if c.Source != nil {
		goal += ", with every open item of " + c.DocumentNames() + " that the goal covers"
	}
	return append(slices.Clip(c.Plan.Done), goal+", and not only the steps that were planned for it.")
}

const wholeGoal = "The result achieves the whole goal"

// AsksWholeGoal reports whether criteria hold a change to the plan's goal, and not only to its step's.
func AsksWholeGoal(criteria []string) bool {
	return slices.ContainsFunc(criteria, func(c string) bool { return strings.HasPrefix(c, wholeGoal) })
}

// gatedCriteria asks again what each gated step had to meet, since a later step may have undone it.
func (r *Run) gatedCriteria() (criteria []string) {
	var all []string
	for _, g := range r.Gates {
		for _, done := range r.Step(g.Step).Done {
			if !slices.Contains(r.Final.Done, done) {
				all = append(all, "Still true of step "+g.Step+": "+done)
			}
		}
	}
	for group := range slices.Chunk(all, 1+max(0, len(all)-1)/maxStepCriteria) {
		criteria = append(criteria, strings.Join(group, "\n  And: "))
	}
	return criteria
}
