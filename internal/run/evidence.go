package run

import (
	"slices"
)

// Snapshot is a worker's tree, cut down to the approved scope.
type Snapshot struct {
	Base     string  `json:"base"`   // the commit that the work started from
	Commit   string  `json:"commit"` // Tree, on Base
	Tree     string  `json:"tree"`
	Whole    string  `json:"whole,omitempty"` // a commit of all that was touched, if anything was set aside
	Files    []File  `json:"files"`
	SetAside []Aside `json:"set_aside,omitempty"`
	Summary  string  `json:"summary,omitempty"` // the worker's own account
}

// File is a changed path.
type File struct {
	Path    string `json:"path"`
	Change  string `json:"change"` // added, modified or deleted
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Aside is a path that was touched, and left out.
type Aside struct {
	Path string `json:"path"`
	Why  string `json:"why"`
	Ref  string `json:"ref,omitempty"` // where the edit is kept
}

// Paths lists the changed files.
func (s Snapshot) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = f.Path
	}
	return paths
}

// CheckResult is one command's result on one tree.
type CheckResult struct {
	Command   string    `json:"command"`
	Tree      string    `json:"tree"`
	Base      string    `json:"base"`
	Setup     string    `json:"setup,omitempty"` // digest of what prepared the clean room
	Passed    bool      `json:"passed"`
	Exit      int       `json:"exit"`
	TimedOut  bool      `json:"timed_out,omitempty"`
	Modified  []string  `json:"modified,omitempty"` // tracked files that it changed, which fails it
	Old       bool      `json:"old,omitempty"`      // it fails on Base too
	Reused    bool      `json:"reused,omitempty"`
	InSetup   bool      `json:"in_setup,omitempty"` // Command is a setup command, which the change made fail
	Obstacle  *Obstacle `json:"obstacle,omitempty"` // the sandbox made it fail, so it is no verdict on the change
	Sandboxed bool      `json:"sandboxed"`
	Millis    int64     `json:"ms"`
	Tail      string    `json:"tail,omitempty"`
	Log       Log       `json:"log"`
}

// CheckKey is what a result may be reused for.
type CheckKey struct{ Command, Tree, Base, Setup string }

// Key gives the result's key.
func (c CheckResult) Key() CheckKey { return CheckKey{c.Command, c.Tree, c.Base, c.Setup} }

// Results are checks in the order that they ran. They end at the first failure.
type Results []CheckResult

// Failure is the check that failed, or nil.
func (rs Results) Failure() *CheckResult {
	if i := slices.IndexFunc(rs, func(c CheckResult) bool { return !c.Passed }); i >= 0 {
		return &rs[i]
	}
	return nil
}

// Proof is a step's checks run on the base plus its test files alone.
type Proof struct {
	Tests   []string `json:"tests"`
	Results Results  `json:"results,omitempty"`
}

// Holds reports that the tests fail without the rest of the change.
func (p Proof) Holds() bool { return p.Results.Failure() != nil }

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

// Settle makes the decision agree with its grounds: an unmet criterion or a
// blocking finding never passes, and advisory findings alone never block.
func (v Verdict) Settle() Verdict {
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

// Claim is the signed part of a gate.
type Claim struct {
	Run      string `json:"run"`
	Step     string `json:"step"`
	Contract string `json:"contract"` // the approved digest
	Parent   string `json:"parent"`
	Commit   string `json:"commit"`
	Tree     string `json:"tree"`          // the tree that landed
	Reviewed string `json:"reviewed_tree"` // differs from Tree only by a clean merge
	Seq      int64  `json:"journal_seq"`   // the journal's head, which covers the gate's evidence
	Hash     string `json:"journal_hash"`
}

// Message is the bytes that a gate's signature covers. It is a stored format.
func (c Claim) Message() []byte { return append([]byte("belay gate v1\n"), mustJSON(c)...) }

// Gate is a step's commit on the run's branch.
type Gate struct {
	Claim
	Signature string `json:"signature"` // an armored SSH signature of Message
}
