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
	Said     Decision    `json:"said,omitempty"` // the reviewer's own word, if its criteria and findings contradict it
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

// Reconcile makes the decision agree with its grounds: an unmet criterion or a
// blocking finding never passes, and advisory findings alone never block.
func (v Verdict) Reconcile() Verdict {
	faulty := slices.ContainsFunc(v.Criteria, func(c Criterion) bool { return !c.Met }) ||
		slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Severity == "blocking" })
	switch {
	case v.Decision == Pass && faulty:
		v.Said, v.Decision = Pass, Revise
	case v.Decision == Revise && !faulty && len(v.Findings) > 0:
		v.Said, v.Decision = Revise, Pass
	}
	return v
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
