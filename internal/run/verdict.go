package run

import "slices"

// Decision is a reviewer's conclusion.
type Decision string

// The decisions.
const (
	Pass   Decision = "PASS"
	Revise Decision = "REVISE"
	Human  Decision = "HUMAN"
)

// Verdict is a validated review.
type Verdict struct {
	Decision Decision    `json:"decision"`
	Said     Decision    `json:"said,omitempty"` // the reviewer's own decision, if Decision is another
	Summary  string      `json:"summary"`
	Criteria []Criterion `json:"criteria"`
	Findings []Finding   `json:"findings,omitempty"`
}

// Criterion is a question that the reviewer had to answer.
type Criterion struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Met      bool   `json:"met"`
	Evidence string `json:"evidence"`
}

// Finding is something that the reviewer noticed.
type Finding struct {
	Severity string `json:"severity"` // blocking or advisory
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty"`
	Message  string `json:"message"`
}

// Reconcile keeps a PASS from counting if a criterion is unmet or a finding blocks.
// It never makes a verdict milder than the reviewer's own decision.
func (v Verdict) Reconcile() Verdict {
	faulty := slices.ContainsFunc(v.Criteria, func(c Criterion) bool { return !c.Met }) ||
		slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Severity == "blocking" })
	if v.Decision == Pass && faulty {
		v.Said, v.Decision = Pass, Revise
	}
	return v
}

// Word is the decision, with the reviewer's own decision beside it if that was another.
func (v Verdict) Word() string {
	switch {
	case v.Said == "":
		return string(v.Decision)
	case v.Decision == Human:
		return string(v.Said) + ", which the worker disputes"
	case v.Decision == Revise:
		return "REVISE (it said " + string(v.Said) + ", but found a fault)"
	}
	return string(v.Decision) + " (it said " + string(v.Said) + ")"
}

// Rewrite passes the reviewer's own words through f.
func (v Verdict) Rewrite(f func(string) string) Verdict {
	v.Summary, v.Criteria, v.Findings = f(v.Summary), slices.Clone(v.Criteria), slices.Clone(v.Findings)
	for i, c := range v.Criteria {
		v.Criteria[i].Evidence = f(c.Evidence)
	}
	for i, finding := range v.Findings {
		v.Findings[i].Path, v.Findings[i].Message = f(finding.Path), f(finding.Message)
	}
	return v
}
