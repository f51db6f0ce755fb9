package run

import (
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/text"
)

// Stage is what a step needs next.
type Stage string

// The stages.
const (
	Plan   Stage = "plan" // of a run, never of a step
	Work   Stage = "work"
	Retake Stage = "retake" // a new snapshot of existing work: after a revision, or for the final gate
	Check  Stage = "check"
	Review Stage = "review"
	Wait   Stage = "wait" // for a person
	Ask    Stage = "ask"  // for the answer to its worker's question
	Land   Stage = "land"
	Block  Stage = "block"
	Done   Stage = "done"
)

// Next decides what a step needs. Only Land leads to a gate, and only an
// attempt that was checked, reviewed and, where needed, approved reaches it.
//
// What the step owes comes first, because it makes the latest attempt's evidence
// obsolete. A step that owes nothing follows the state of that attempt.
func (r *Run) Next(s *Step) Stage {
	switch {
	case s.Gate != nil:
		return Done
	case s.ID == FinalID:
		return r.nextForFinal(s)
	case s.blocker() != "":
		return Block
	}
	switch s.owes {
	case owesRetake, owesRetakeThenRetry:
		if s.hasUncapturedEdits() {
			return Work // a retake would lose them
		}
		return Retake
	case owesRetry:
		return Work
	}
	a := s.Last()
	if a == nil {
		return Work
	}
	state := a.state()
	if state == attemptFailed && s.Left(r.Contract.Budget) > 0 && !s.stuck() {
		return Work // a repair
	}
	return stageAfter[state]
}

// stageAfter is what an attempt needs in each state, if no repair is to be made.
var stageAfter = [...]Stage{
	attemptUnchecked:  Check,
	attemptObstructed: Check,
	attemptUnreviewed: Review,
	attemptHeld:       Wait,
	attemptAccepted:   Land,
	attemptAsking:     Ask,
	attemptFailed:     Block,
}

// nextForFinal is Next for the final gate. It has no worker: its snapshot is the branch, and nothing repairs it.
func (r *Run) nextForFinal(s *Step) Stage {
	a := s.Last()
	if a == nil || a.Commit != r.Tip() || s.owes != owesNothing {
		return Retake
	}
	state := a.state()
	if (state == attemptUnreviewed || state == attemptHeld) && r.reviewedWhole() {
		return Land
	}
	return stageAfter[state]
}

// reviewedWhole reports that the branch has a single gate, and that its review answered all
// of the plan's criteria, so a final review would add nothing. A revision can add criteria,
// and the final checks can find something that neither the reviewer nor a person has seen.
func (r *Run) reviewedWhole() bool {
	if len(r.Gates) != 1 {
		return false
	}
	reviewed, final := r.Step(r.Gates[0].Step).Last().Reviewed, r.Final.Last()
	if slices.ContainsFunc(final.EvidenceHolds(), func(hold string) bool { return !slices.Contains(reviewed.Holds, hold) }) {
		return false
	}
	answered := reviewed.Verdict.Criteria
	return !slices.ContainsFunc(slices.Concat(r.wholeCriteria(), final.evidenceCriteria()), func(done string) bool {
		return !slices.ContainsFunc(answered, func(c Criterion) bool { return c.Text == done })
	})
}

// Why says why a step is blocked or waiting, or is "".
func (r *Run) Why(s *Step) string {
	name := fmt.Sprintf("step %q", s.ID)
	if s.ID == FinalID {
		name = "the final gate"
	}
	switch stage := r.Next(s); {
	case stage == Ask:
		return name + " asks: " + s.Last().Question.String()
	case stage == Wait:
		return name + " waits for a person: " + text.List(s.Last().Reviewed.Holds, 5)
	case stage == Work && s.Assignment.State == Editing:
		return name + " waits for your edits in " + s.Assignment.Dir
	case stage != Block:
		return ""
	case s.blocker() != "":
		return name + " is blocked: " + s.blocker()
	case s.ID == FinalID:
		return name + " stayed closed: " + s.Last().FailureReason()
	}
	why := fmt.Sprintf("%s is blocked after %s: %s", name, text.Count(s.Spent(), "attempt"), s.Last().FailureReason())
	if s.stuck() {
		why += "; the repair made no difference"
	}
	if aside := AsidePaths(s.SetAside()); len(aside) > 0 {
		why += "; set aside: " + text.List(aside, 5)
		if r.Contract.Workflow == nil {
			why += " (belay plan edit can widen the scope, and keeps the work)"
		}
	}
	return why
}

// Remedies are the commands that move a blocked or waiting step on.
func (r *Run) Remedies(s *Step) []string {
	step := " " + r.ID + " --step " + s.ID
	switch stage := r.Next(s); {
	case stage == Ask:
		return []string{r.AnswerCommand(s.ID)}
	case stage == Wait:
		return []string{"belay diff" + step, "belay approve" + step}
	case stage == Work && s.Assignment.State == Editing:
		return []string{"belay submit" + step}
	case stage != Block:
		return nil
	case s.ID == FinalID && r.Contract.Workflow == nil && r.Contract.Backend.Name != Manual:
		return []string{"belay logs" + step, "belay plan extend " + r.ID}
	}
	return []string{"belay logs" + step, "belay retry" + step}
}

// Manual is the backend under which a person does the work.
const Manual = "manual"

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

// Reserved counts the operations that are held back to review work that is
// done or under way, leaving out one step's.
func (r *Run) Reserved(except string) int {
	n := 0
	for _, s := range r.Steps {
		if s.ID == except || s.Gate != nil || r.running[ReviewerID(s.ID)] != nil {
			continue
		}
		if stage := r.Next(s); r.running[s.ID] != nil || stage == Check || stage == Review {
			n += r.Contract.Agents.ReviewOps()
		}
	}
	return n
}

// AsidePaths lists the paths alone.
func AsidePaths(aside []Aside) []string {
	paths := make([]string, len(aside))
	for i, a := range aside {
		paths[i] = a.Path
	}
	return paths
}
