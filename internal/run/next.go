package run

import "slices"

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
