package run

import "slices"

// CheckReopened withdraws the failed checks of an attempt, so that they are run again.
type CheckReopened struct {
	Step    string `json:"step"`
	Attempt int    `json:"attempt"`
	By      string `json:"by"`
}

func init() { register(&CheckReopened{}) }

// Kind implements Body.
func (*CheckReopened) Kind() string { return "check_reopened" }

// Describe implements Describer.
func (b *CheckReopened) Describe() (who, text string) {
	return b.Step, "its failed check is to run again"
}

func (b *CheckReopened) apply(r *Run, e Event) {
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) {
		if a.Checked == nil || a.Checked.FailureReason() == "" {
			return
		}
		// The failure stays on record, so that a pass is named as flaky. But it no longer rules a pass out.
		if failure := a.Checked.Results.Failure(); failure != nil && failure.Tests != nil {
			result, tests := *failure, *failure.Tests
			result.Tests, tests.Unstable = &tests, nil
			r.Results[result.Key()] = result
		}
		a.Checked, r.Step(b.Step).ResumedAt = nil, e.Seq
		r.clearStop()
	})
}

// CanCheckAgain reports that a step's checks failed, and that nothing has been done about it since.
func (r *Run) CanCheckAgain(s *Step) bool {
	a := s.Last()
	if a == nil || a.Checked == nil || a.Checked.FailureReason() == "" || a.Obstacle() != nil {
		return false
	}
	stage := r.Next(s)
	return (stage == Block || stage == Work) && s.owes == owesNothing && s.blocker() == "" && !s.hasUncapturedEdits()
}

// HasOnlyOldFailures reports that the attempt waits because of tests that fail on its base too.
func (a *Attempt) HasOnlyOldFailures() bool {
	return a != nil && a.Obstacle() != nil && a.Obstacle().Kind == OldFailures
}

// MustFixOldFailures reports that a person answered such a wait with a retry, which the worker has taken up.
func (s *Step) MustFixOldFailures() bool {
	at := slices.IndexFunc(s.Attempts, func(a Attempt) bool { return a.HasOnlyOldFailures() })
	return at >= 0 && countWorked(s.Attempts[at+1:]) > 0
}

// ApprovedTestHolds lists the holds for missing tests with which steps were gated.
func (r *Run) ApprovedTestHolds() (holds []string) {
	for _, g := range r.Gates {
		if a := r.Step(g.Step).Last(); a.Answered != nil && a.Answered.Approve {
			holds = append(holds, a.Checked.Holds()...)
		}
	}
	return holds
}
