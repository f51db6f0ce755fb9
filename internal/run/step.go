package run

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/text"
)

// Step is a plan's step and what has happened to it.
type Step struct {
	plan.Step
	Key         string // of a workflow's call
	WorkerModel config.Model
	Attempts    []Attempt
	Gate        *Gate

	Serial  int    // numbers the step's refs, across rollbacks
	Since   int    // attempts before the present allowance
	Allowed int    // attempts since then that took no turn, and so are free
	Failure string // why it is blocked with no attempt
	Note    string // a person's word for the next attempt
	Redo    bool   // a person asked for another attempt
	Revised bool   // its terms changed after its last snapshot
	Restate bool   // its terms changed after the worker was told them
	Woken   int64  // the last event by which a person let it go on

	Thread    string
	HandedOff bool
	Assigned  *Assigned
	Submitted bool

	retried    int    // the size of a retry's allowance, or 0 for the budget's
	unheard    bool   // the retry came during the worker's turn, which so does not answer it
	unfinished bool   // a worker has had a turn since the last snapshot
	inherits   bool   // its scope is the workflow's
	outside    string // why a workflow may no longer land it
	terms      string
}

// Attempt is a snapshot and the evidence about it so far.
type Attempt struct {
	Snapshot
	Ref      string
	Reused   bool
	Checked  *Checked
	Reviewed *Reviewed
	Answered *Answered
	Combined *Combined
}

// Last is the latest attempt, or nil.
func (s *Step) Last() *Attempt {
	if len(s.Attempts) == 0 {
		return nil
	}
	return &s.Attempts[len(s.Attempts)-1]
}

// Copy is the step as it is now, safe to read while the run moves on.
func (s *Step) Copy() Step {
	c := *s
	c.Attempts = slices.Clone(s.Attempts)
	return c
}

// Spent counts the attempts that took a worker's turn.
func (s *Step) Spent() int {
	n := 0
	for _, a := range s.Attempts {
		if !a.Reused {
			n++
		}
	}
	return n
}

// Account is the worker's own summary of the whole change, or "". A repair's describes only the repair.
func (s *Step) Account() string {
	if s.Spent() != 1 {
		return ""
	}
	return strings.TrimSpace(s.Last().Summary)
}

// Doubted reports that a person rejected an attempt, or has not answered a
// reviewer who asked for one. No later review can take that person's place.
func (s *Step) Doubted() bool {
	for _, a := range slices.Backward(s.Attempts) {
		if a.Answered != nil {
			return !a.Answered.Approve
		}
		if a.Reviewed != nil && a.Reviewed.Verdict.Decision == Human {
			return true
		}
	}
	return false
}

// SetAside lists what any attempt touched and the latest does not land.
func (s *Step) SetAside() []Aside {
	var all []Aside
	seen := map[string]bool{}
	for i, a := range slices.Backward(s.Attempts) {
		if i == len(s.Attempts)-1 {
			for _, f := range a.Files {
				seen[f.Path] = true
			}
		}
		for _, aside := range a.SetAside {
			if !seen[aside.Path] {
				seen[aside.Path] = true
				all = append(all, aside)
			}
		}
	}
	return all
}

// renew starts a fresh allowance of attempts.
func (s *Step) renew(attempts int, seq int64) {
	s.Since, s.Allowed, s.retried, s.Failure, s.Woken = len(s.Attempts), 0, attempts, "", seq
}

// Left is how many more attempts the step may make.
func (s *Step) Left(b Budget) int {
	allowance := 1 + b.Repairs
	if s.retried > 0 {
		allowance = max(s.retried, b.Repairs)
	}
	return allowance + s.Allowed - (len(s.Attempts) - s.Since)
}

// Shortfall says why the attempt can earn no gate, or is "" while it still may.
func (a *Attempt) Shortfall() string {
	switch {
	case len(a.Files) == 0 && len(a.SetAside) > 0:
		return "nothing changed inside its scope"
	case len(a.Files) == 0:
		return "nothing changed"
	case a.Checked != nil && a.Checked.Results.Failure() != nil:
		return a.Checked.Results.Failure().Fault()
	case a.Checked != nil && a.Checked.Proof != nil && !a.Checked.Proof.Holds():
		return "no test of it fails without the rest of the change"
	case a.Reviewed != nil && a.Reviewed.Verdict.Decision == Revise:
		return "the reviewer asked for changes: " + text.Clip(text.Line(a.Reviewed.Verdict.Summary), 200)
	case a.Answered != nil && !a.Answered.Approve:
		return "a person rejected it"
	case a.Combined != nil:
		return a.Combined.Shortfall()
	}
	return ""
}

// Shortfall says why the merged tree cannot land, or is "".
func (c *Combined) Shortfall() string {
	switch {
	case len(c.Conflicts) > 0:
		return "it conflicts with the branch in " + text.List(c.Conflicts, 5)
	case c.Empty:
		return "the branch already has the whole change"
	case c.Results.Failure() != nil:
		return "merged onto the branch, " + c.Results.Failure().Fault()
	}
	return ""
}

// Fault says in a line how a check failed.
func (c CheckResult) Fault() string {
	command := text.Clip(text.Line(c.Command), 120)
	switch {
	case c.TimedOut:
		return command + " timed out"
	case len(c.Modified) > 0:
		return command + " changed tracked files: " + text.List(c.Modified, 5)
	case c.Old:
		return fmt.Sprintf("%s failed (exit %d), as it does without the change", command, c.Exit)
	}
	return fmt.Sprintf("%s failed (exit %d)", command, c.Exit)
}
