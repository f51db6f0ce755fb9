package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/text"
)

// CheckResult is one command's result on one tree.
type CheckResult struct {
	Command   string    `json:"command"`
	Tree      git.Hash  `json:"tree"`
	Base      git.Hash  `json:"base"`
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
	// Started is by the clock of the machine that keeps the journal. Belay 0.1.0 left it zero.
	Started time.Time `json:"started,omitzero"`
	// Runner is nil for a check that ran on the user's machine.
	Runner *Runner `json:"runner,omitempty"`
	// SecondTry says that it failed, and then passed on the same tree.
	SecondTry bool `json:"second_try,omitempty"`
	// Unproved says why this failure, in a Proof, shows nothing about the change.
	Unproved string `json:"unproved,omitempty"`
	// BorrowedSetup names what setup made of another tree, if the check ran on that. The final
	// gate clears it once the tree's own setup has made the same files.
	BorrowedSetup string `json:"borrowed_setup,omitempty"`
}

// Duration is how long the check took.
func (c CheckResult) Duration() time.Duration { return time.Duration(c.Millis) * time.Millisecond }

// Ended is when the check ended, if it has a start.
func (c CheckResult) Ended() time.Time { return c.Started.Add(c.Duration()) }

// CheckKey is what a result may be reused for.
type CheckKey struct {
	Command    string
	Tree, Base git.Hash
	Setup      string
}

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

// Join adds the results of other checks on the same tree. Of two results for one
// command the first stays, unless the other failed. A failure stays last.
func (rs Results) Join(more Results) Results {
	for _, result := range more {
		if rs.Failure() != nil {
			break
		}
		same := func(c CheckResult) bool { return c.Command == result.Command }
		if !result.Passed || !slices.ContainsFunc(rs, same) {
			rs = append(slices.DeleteFunc(rs, same), result)
		}
	}
	return rs
}

// Timed gives the results that were not reused, each with a start. Those that have
// none are taken to have run one after another, just before they were journaled.
func (rs Results) Timed(journaled time.Time) Results {
	timed := slices.DeleteFunc(slices.Clone(rs), func(c CheckResult) bool { return c.Reused })
	for i, c := range slices.Backward(timed) {
		if c.Started.IsZero() {
			journaled = journaled.Add(-c.Duration())
			timed[i].Started = journaled
		}
	}
	return timed
}

// Ended is when the last of the checks ended.
func (rs Results) Ended() (last time.Time) {
	for _, c := range rs {
		if c.Ended().After(last) {
			last = c.Ended()
		}
	}
	return last
}

// Checked is the checks' results on an attempt's snapshot.
type Checked struct {
	Step    string  `json:"step"`
	Attempt int     `json:"attempt,omitempty"`
	Results Results `json:"results"`
	OnBase  Results `json:"on_base,omitempty"` // the checks that ran on the base, for comparison
	Proof   *Proof  `json:"proof,omitempty"`
	// Approved has the holds that a person has already answered, at the gate of a step.
	Approved []string `json:"approved,omitempty"`
}

// Fault says in a line how a check failed.
func (c CheckResult) Fault() string {
	command := c.shortCommand()
	if c.InSetup {
		command = "setup (" + text.Clip(text.Line(detect.Label(c.Command)), 120) + ")"
	}
	switch {
	case c.Obstacle != nil && c.Obstacle.Kind == OldFailures:
		return command + " " + c.Obstacle.String()
	case c.Obstacle != nil:
		return command + " could not run: " + c.Obstacle.String()
	case c.TimedOut:
		return command + " timed out"
	case len(c.Modified) > 0:
		return command + " changed tracked files: " + text.List(c.Modified, 5)
	case c.InSetup:
		return fmt.Sprintf("setup did not work: %s failed (exit %d)", text.Clip(text.Line(detect.Label(c.Command)), 120), c.Exit)
	case c.Tests != nil && len(c.Tests.Unstable) > 0:
		return command + " passed only on a second try, in tests that the change added or edited: " + text.List(c.Tests.Unstable, 5)
	case c.Tests != nil && len(c.Tests.Failures) > 0:
		return fmt.Sprintf("%s failed (exit %d): %s", command, c.Exit, text.List(c.Tests.Failures, 5))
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
	case c.Proof != nil && !c.Proof.Succeeded():
		return c.Proof.Verdict()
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
func (c *Checked) Holds() (holds []string) {
	if c == nil {
		return nil
	}
	for _, result := range c.Results {
		for _, missing := range result.Tests.missing() {
			if hold := result.shortCommand() + " passed, but " + missing; result.Passed && !slices.Contains(c.Approved, hold) {
				holds = append(holds, hold)
			}
		}
	}
	return holds
}

// Criteria lists what the reviewer must judge because of these results.
func (c *Checked) Criteria() (criteria []string) {
	if c == nil {
		return nil
	}
	for _, result := range c.Results {
		if t := result.Tests; t != nil && len(t.Removed) > 0 {
			criteria = append(criteria, "Each test that "+result.shortCommand()+
				" no longer runs is obsolete, or has a successor that checks as much: "+strings.Join(t.Removed, ", "))
		}
	}
	return criteria
}

func (c CheckResult) shortCommand() string { return text.Clip(text.Line(c.Command), 120) }
