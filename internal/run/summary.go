package run

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"belay/internal/text"
)

// ChangeSummary says what a run changed and what is in doubt. Each entry is one line.
type ChangeSummary struct {
	Changed []string `json:"changed,omitempty"` // one for each gate, in the branch's order
	Doubts  []string `json:"doubts,omitempty"`
}

// ChangeSummary gives the workers' summaries of the gated steps, and as doubts the OpenRemarks,
// what was overruled and what a reviewer was not shown.
func (r *Run) ChangeSummary() (summary ChangeSummary) {
	steps := r.stepsInBranchOrder()
	summary.Doubts = OpenRemarks(steps)
	for _, s := range steps {
		if s.ID != FinalID {
			summary.Changed = append(summary.Changed, aboutStep(s.ID, s.ChangeDescription()))
		}
		a := s.Last()
		if overruling := a.Overruling(); overruling != "" {
			summary.Doubts = append(summary.Doubts, aboutStep(s.ID, overruling))
		}
		if a.Reviewed != nil && len(a.Reviewed.Unshown) > 0 {
			summary.Doubts = append(summary.Doubts, aboutStep(s.ID, "the reviewer was not shown all of "+text.List(a.Reviewed.Unshown, 10)))
		}
	}
	return summary
}

// stepsInBranchOrder lists the gated steps in the branch's order, and then the final one if it has judged the tip.
func (r *Run) stepsInBranchOrder() (steps []*Step) {
	for _, g := range r.Gates {
		steps = append(steps, r.Step(g.Step))
	}
	if r.Final != nil && r.Final.Last() != nil && r.Final.Last().Commit == r.Tip() {
		steps = append(steps, r.Final)
	}
	return steps
}

func aboutStep(id, words string) string { return text.Line(id + ": " + words) }

// OpenRemarks describes what agents left open: the workers' cautions, and the advisories that still stand.
// The steps are in the order that they landed, and each has an attempt.
func OpenRemarks(steps []*Step) (remarks []string) {
	for _, s := range steps {
		for _, caveat := range s.Last().Report.Caveats {
			remarks = appendNew(remarks, aboutStep(s.ID, "the worker cautions: "+caveat))
		}
	}
	for _, advisory := range openAdvisories(steps) {
		remarks = appendNew(remarks, aboutStep(advisory.Step, "the reviewer advises: "+advisory.String()))
	}
	return remarks
}

// Overruling says who approved an attempt that its reviewer refused, or is "".
func (a *Attempt) Overruling() string {
	if a.Reviewed == nil || a.Reviewed.Verdict.Said != Revise || a.Answered == nil || !a.Answered.Approve {
		return ""
	}
	return Who(a.Answered.By) + " overruled the reviewer, who said: " + text.Line(a.Reviewed.Verdict.Summary)
}

// ChangeDescription says what a gated step's whole change does.
func (s *Step) ChangeDescription() string {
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
func (r *Run) Advisories() []Advisory { return openAdvisories(r.stepsInBranchOrder()) }

func openAdvisories(steps []*Step) (open []Advisory) {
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
	for _, s := range steps {
		if s.ID == FinalID {
			add(FinalID, *s.Last(), func(Finding) bool { return true })
			continue
		}
		changed := s.Last().Paths()
		open = slices.DeleteFunc(open, func(o Advisory) bool { return slices.Contains(changed, o.Path) })
		for _, a := range s.Attempts {
			// The last review repeats what is still open in the change itself.
			add(s.ID, a, func(f Finding) bool {
				return a.Number == s.Last().Number || f.Path != "" && !slices.Contains(changed, f.Path)
			})
		}
	}
	return open
}
