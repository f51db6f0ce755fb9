package run

import (
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/plan"
)

// Step is a plan's step and what has happened to it. Next says what it needs.
type Step struct {
	plan.Step
	Key         string // of a workflow's call
	WorkerModel config.Model
	Attempts    []Attempt // since the last rollback
	Gate        *Gate

	Thread     Thread
	Assignment Assignment
	Note       string   // from a person, for the next attempt
	OldNotes   []string // the person's notes and answers that the worker has been given
	ResumedAt  int64    // the sequence number of the last event in which a person let the step go on

	owes       obligation
	allowance  allowance
	failure    string // why the worker gave no snapshot
	binding    scopeBinding
	terms      string          // the digest of what its work is judged by
	lastNumber int             // the highest attempt number that is used up
	checkpoint *stepCheckpoint // what withdrawing a revision returns it to
}

// NextAttempt is the number that the step's next snapshot will have.
func (s *Step) NextAttempt() int { return s.lastNumber + 1 }

// isNextAttempt reports whether an event's attempt number is that of the attempt in the making.
func (s *Step) isNextAttempt(number int) bool { return number == 0 || number == s.NextAttempt() }

// attempt finds an attempt by number, or the latest for 0. It is nil if there is none.
func (s *Step) attempt(number int) *Attempt {
	if number == 0 {
		return s.Last()
	}
	if i := slices.IndexFunc(s.Attempts, func(a Attempt) bool { return a.Number == number }); i >= 0 {
		return &s.Attempts[i]
	}
	return nil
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

// Spent counts the attempts that took a worker's turn. A question is no attempt.
func (s *Step) Spent() int { return countWorked(s.Attempts) }

func countWorked(attempts []Attempt) int {
	n := 0
	for _, a := range attempts {
		if !a.Reused && a.Question == nil {
			n++
		}
	}
	return n
}

// WorkerSummary is the worker's own summary of the whole change. It is "" after
// a repair that ended in plain text, as that may cover only the repair.
func (s *Step) WorkerSummary() string {
	if last := s.Last(); last == nil || s.Spent() != 1 && !last.Report.Structured {
		return ""
	}
	return strings.TrimSpace(s.Last().Summary)
}

// Notes lists all of the person's notes and answers for the step, oldest first.
func (s *Step) Notes() []string {
	if s.Note == "" {
		return s.OldNotes
	}
	return append(slices.Clip(s.OldNotes), s.Note)
}

// StoppedToAsk reports that the step's latest work stopped at a question, and so is to be finished, not repaired.
func (s *Step) StoppedToAsk() bool {
	for _, a := range slices.Backward(s.Attempts) {
		if !a.Reused {
			return a.Question != nil
		}
	}
	return false
}

// PersonObjected reports that a person rejected an attempt, or has not answered a
// reviewer who asked for one. No later review can take that person's place.
func (s *Step) PersonObjected() bool {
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

// renewAllowance unblocks the step, and starts counting its attempts afresh.
func (s *Step) renewAllowance(granted int) {
	s.allowance, s.failure = allowance{start: len(s.Attempts), granted: granted}, ""
}

// Left is how many more attempts the step may make. A retake costs none.
func (s *Step) Left(b Budget) int {
	limit := 1 + b.Repairs
	if s.allowance.granted > 0 {
		limit = max(s.allowance.granted, b.Repairs)
	}
	return limit - countWorked(s.Attempts[s.allowance.start:])
}

// stuck reports that a repair gave the very tree that had just failed.
func (s *Step) stuck() bool {
	recent := s.Attempts[s.allowance.start:]
	if len(recent) < 2 {
		return false
	}
	before, last := recent[len(recent)-2], recent[len(recent)-1]
	if last.Question != nil || last.Disputes || before.Question != nil || before.Reused && before.Checked == nil {
		return false // One of the two has not been judged as a finished change.
	}
	return !last.Reused && last.Tree == before.Tree && last.Base == before.Base
}

// blocker says what blocks the step whatever its attempts are like, or is "".
func (s *Step) blocker() string {
	if s.binding.exceeded {
		return "its scope is no longer inside the approved one"
	}
	return s.failure
}

// hasUncapturedEdits reports that a worker or a person may have made edits since the last snapshot.
func (s *Step) hasUncapturedEdits() bool {
	return s.Thread.turn != turnCaptured || s.Assignment.State != Unassigned
}

// HasUncapturedTurn reports that the step's worker began a turn which has given no snapshot.
func (s *Step) HasUncapturedTurn() bool { return s.Thread.ID != "" && s.Thread.turn != turnCaptured }
