package receipt

import (
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/run"
)

// doubt is a sentence that a reader should weigh before they rely on a receipt.
type doubt struct {
	Text  string
	Voids string // the kind, if it is a caveat that voids trust
}

// doubts lists the caveats that void trust, then what workers and reviewers left open, and then the other caveats.
func doubts(p Predicate) []doubt {
	var voiding, said, notes []doubt
	for _, c := range p.AllCaveats() {
		if c.VoidsTrust() {
			voiding = append(voiding, doubt{c.Text, c.Kind})
		} else {
			notes = append(notes, doubt{Text: c.Text})
		}
	}
	for _, remark := range run.OpenRemarks(p.stepsInBranchOrder()) {
		said = append(said, doubt{Text: remark})
	}
	for _, s := range p.Steps {
		said = append(said, s.Last().approvalNeeded("step "+s.ID)...)
	}
	return slices.Concat(voiding, said, p.Final.Attempt.approvalNeeded("the whole change"), notes)
}

// stepsInBranchOrder restores as much of a run's steps as run.OpenRemarks reads: the gated ones in
// the branch's order, then a preview's unfinished ones, and then the final one.
func (p Predicate) stepsInBranchOrder() (steps []*run.Step) {
	place := map[string]int{}
	for i, g := range p.Gates {
		place[g.Step] = i - len(p.Gates) // below the 0 of a step with no gate
	}
	stated := slices.SortedStableFunc(slices.Values(p.Steps), func(a, b Step) int { return place[a.ID] - place[b.ID] })
	if p.Final.Attempt != nil {
		stated = append(stated, Step{Step: plan.Step{ID: run.FinalID}, Attempts: []Attempt{*p.Final.Attempt}})
	}
	for _, s := range stated {
		step := &run.Step{Step: s.Step}
		for i, a := range s.Attempts {
			restored := run.Attempt{Snapshot: run.Snapshot{Files: a.Files, Report: a.Report}, Number: i + 1}
			if a.Verdict != nil {
				restored.Reviewed = &run.Reviewed{Verdict: *a.Verdict}
			}
			step.Attempts = append(step.Attempts, restored)
		}
		if step.Last() != nil {
			steps = append(steps, step)
		}
	}
	return steps
}

// approvalNeeded says why a person was asked about an attempt, which may be nil. what names its step.
func (a *Attempt) approvalNeeded(what string) []doubt {
	if a == nil || len(a.Holds) == 0 {
		return nil
	}
	return []doubt{{Text: "Approval was needed for " + what + ": " + strings.Join(a.Holds, "; ")}}
}
