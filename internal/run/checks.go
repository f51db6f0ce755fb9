package run

import (
	"fmt"
	"slices"

	"belay/internal/detect"
	"belay/internal/text"
)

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

	Tests *TestSummary `json:"tests,omitempty"` // nil for an unknown runner, which only the exit code judges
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

// Checked is the checks' results on an attempt's snapshot.
type Checked struct {
	Step    string  `json:"step"`
	Attempt int     `json:"attempt,omitempty"`
	Results Results `json:"results"`
	OnBase  Results `json:"on_base,omitempty"` // the failed check, tried on the base
	Proof   *Proof  `json:"proof,omitempty"`
}

// Fault says in a line how a check failed.
func (c CheckResult) Fault() string {
	command := text.Clip(text.Line(c.Command), 120)
	if c.InSetup {
		command = "setup (" + text.Clip(text.Line(detect.Label(c.Command)), 120) + ")"
	}
	switch {
	case c.Obstacle != nil:
		return command + " could not run: " + c.Obstacle.String()
	case c.TimedOut:
		return command + " timed out"
	case len(c.Modified) > 0:
		return command + " changed tracked files: " + text.List(c.Modified, 5)
	case c.InSetup:
		return fmt.Sprintf("setup did not work: %s failed (exit %d)", text.Clip(text.Line(detect.Label(c.Command)), 120), c.Exit)
	case c.Old:
		return fmt.Sprintf("%s failed (exit %d), as it does without the change", command, c.Exit)
	}
	return fmt.Sprintf("%s failed (exit %d)", command, c.Exit)
}

// FailureReason says why the checks allow no gate, or is "".
func (c *Checked) FailureReason() string {
	switch {
	case c.Results.Failure() != nil:
		return c.Results.Failure().Fault()
	case c.Proof != nil && !c.Proof.Holds():
		return "no test of it fails without the rest of the change"
	}
	return ""
}

// Obstacle is what kept the checks from giving a verdict, or nil.
func (c *Checked) Obstacle() *Obstacle {
	if failure := c.Results.Failure(); failure != nil {
		return failure.Obstacle
	}
	return nil
}

// Holds lists why a person must approve the attempt, though its checks passed.
func (c *Checked) Holds() []string { return nil }

// Criteria lists what the reviewer must judge because of these results.
func (c *Checked) Criteria() []string { return nil }

// Detail says what became of the check's tests, for a worker, a reviewer or a person. It may be "".
func (c CheckResult) Detail() string { return "" }
