package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/text"
)

// Account says in words what a run changed and what is in doubt. Each entry is one line.
type Account struct {
	Changed []string `json:"changed,omitempty"` // one for each gate, in the branch's order
	Doubts  []string `json:"doubts,omitempty"`
}

// Account gives the workers' summaries of the gated steps, and as doubts their caveats, the
// advisories that are still open, what a person overruled and what a reviewer was not shown.
func (r *Run) Account() (account Account) {
	doubt := func(step, words string) { account.Doubts = appendNew(account.Doubts, text.Line(step+": "+words)) }
	steps := make([]*Step, len(r.Gates), len(r.Gates)+1)
	for i, g := range r.Gates {
		steps[i] = r.Step(g.Step)
		account.Changed = append(account.Changed, text.Line(g.Step+": "+steps[i].Described()))
	}
	if r.Final != nil && r.Final.Last() != nil && r.Final.Last().Commit == r.Tip() {
		steps = append(steps, r.Final)
	}
	for _, s := range steps {
		a := s.Last()
		for _, caveat := range a.Report.Caveats {
			doubt(s.ID, "the worker cautions: "+caveat)
		}
		if a.Reviewed == nil {
			continue
		}
		if v := a.Reviewed.Verdict; v.Decision == Human && v.Said == Revise {
			doubt(s.ID, "a person overruled the reviewer, who said: "+v.Summary)
		}
		if unshown := a.Reviewed.Unshown; len(unshown) > 0 {
			doubt(s.ID, "the reviewer was not shown all of "+text.List(unshown, 10))
		}
	}
	for _, advisory := range r.Advisories() {
		doubt(advisory.Step, "the reviewer advises: "+advisory.String())
	}
	return account
}

// Described says what a gated step's whole change does.
func (s *Step) Described() string {
	if summary := s.WorkerSummary(); summary != "" {
		return summary
	}
	// A summary in plain text may cover only its own turn, so each is needed.
	var summaries []string
	for _, a := range s.Attempts {
		if summary := strings.TrimSpace(a.Summary); summary != "" && a.Question == nil {
			summaries = appendNew(summaries, summary)
		}
	}
	if reviewed := s.Last().Reviewed; len(summaries) == 0 && reviewed != nil {
		return reviewed.Verdict.Summary
	}
	return cmp.Or(strings.Join(summaries, " Then: "), s.Goal)
}

// Advisory is a finding that did not block a step.
type Advisory struct {
	Step string
	Finding
}

// String gives the finding with its place.
func (f Finding) String() string {
	switch {
	case f.Path == "":
		return f.Message
	case f.Line > 0:
		return f.Path + ":" + strconv.Itoa(f.Line) + ": " + f.Message
	}
	return f.Path + ": " + f.Message
}

// Advisories lists those of gated steps that are still open, and then the final review's.
// One is taken to be dealt with once a later attempt or step has changed the file that it names.
func (r *Run) Advisories() (open []Advisory) {
	add := func(step string, a Attempt, keep func(Finding) bool) {
		if a.Reviewed == nil {
			return
		}
		for _, f := range a.Reviewed.Verdict.Findings {
			known := slices.ContainsFunc(open, func(o Advisory) bool { return o.Finding == f })
			if f.Severity == "advisory" && keep(f) && !known {
				open = append(open, Advisory{step, f})
			}
		}
	}
	for _, g := range r.Gates {
		s := r.Step(g.Step)
		changed := s.Last().Paths()
		open = slices.DeleteFunc(open, func(o Advisory) bool { return slices.Contains(changed, o.Path) })
		for _, a := range s.Attempts {
			// The last review repeats what is still open in the change itself.
			add(s.ID, a, func(f Finding) bool {
				return a.Number == s.Last().Number || f.Path != "" && !slices.Contains(changed, f.Path)
			})
		}
	}
	if r.Final != nil && r.Final.Last() != nil && r.Final.Last().Commit == r.Tip() {
		add(FinalID, *r.Final.Last(), func(Finding) bool { return true })
	}
	return open
}
