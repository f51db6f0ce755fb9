package receipt

import (
	"cmp"
	"slices"
	"strings"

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
	for _, s := range p.Steps {
		said = append(said, s.Last().doubts("step "+s.ID)...)
	}
	return slices.Concat(grave, said, p.Final.Attempt.doubts("the whole change"), notes)
}

// doubts gives what was left open about an attempt, which may be nil. what names its step.
func (a *Attempt) doubts(what string) (all []doubt) {
	if a == nil {
		return nil
	}
	for _, caveat := range a.Report.Caveats {
		all = append(all, doubt{Text: "The worker on " + what + " says: " + caveat})
	}
	if len(a.Holds) > 0 {
		all = append(all, doubt{Text: "A person was asked about " + what + ": " + strings.Join(a.Holds, "; ")})
	}
	if a.Verdict != nil {
		for _, f := range a.Verdict.Findings {
			all = append(all, doubt{Text: "The review of " + what + " notes" + findingPlace(f) + ": " + f.Message})
		}
	}
	return all
}

func findingPlace(f run.Finding) string {
	if f.Path == "" {
		return ""
	}
	return ", in " + f.Path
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
