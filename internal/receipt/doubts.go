package receipt

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
)

// doubt is a sentence that a reader should weigh before they rely on a receipt.
type doubt struct {
	Text  string
	Voids string // the kind, if it is a caveat that voids trust
}

// doubts lists the caveats that void trust, then what workers and reviewers left open, and then the other caveats.
func doubts(p Predicate) []doubt {
	var grave, said, notes []doubt
	for _, c := range p.AllCaveats() {
		if c.VoidsTrust() {
			grave = append(grave, doubt{c.Text, c.Kind})
		} else {
			notes = append(notes, doubt{Text: c.Text})
		}
	}
	for _, remark := range run.Remarks(p.accountedSteps()) {
		said = append(said, doubt{Text: remark})
	}
	for _, s := range p.Steps {
		said = append(said, s.Last().asked("step "+s.ID)...)
	}
	return slices.Concat(grave, said, p.Final.Attempt.asked("the whole change"), notes)
}

// accountedSteps restores as much of a run's steps as run.Remarks reads: the gated ones in
// the branch's order, then a preview's unfinished ones, and then the final one.
func (p Predicate) accountedSteps() (steps []*run.Step) {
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

// asked says why a person was asked about an attempt, which may be nil. what names its step.
func (a *Attempt) asked(what string) []doubt {
	if a == nil || len(a.Holds) == 0 {
		return nil
	}
	return []doubt{{Text: "Approval was needed for " + what + ": " + strings.Join(a.Holds, "; ")}}
}

// change is a worker's account of a gated step.
type change struct{ Step, Title, Summary string }

// Changes says what changed, for each gated step whose worker said.
func (r report) Changes() (all []change) {
	for _, row := range r.Rows {
		if a := row.Last(); row.Gate != nil && a != nil && row.Summary+a.Summary != "" {
			all = append(all, change{row.ID, strings.TrimSuffix(a.Report.Title, "."), cmp.Or(row.Summary, a.Summary)})
		}
	}
	return all
}

// Covers says which commits a follow-up took over, or is "".
func (r report) Covers() string {
	o := r.Origin
	if o == nil {
		return ""
	}
	said := "The checks and the review cover the whole branch, including " + text.Count(len(o.Commits), "commit") + " from before this run"
	if o.Parent != "" {
		said += ", which follows run " + o.Parent
	}
	if len(o.Conflicts) > 0 {
		said += ". A worker resolved conflicts in " + text.List(o.Conflicts, 10)
	}
	if len(o.Protected) > 0 {
		said += ". Those commits change protected files: " + text.List(o.Protected, 10)
	}
	return said + "."
}
