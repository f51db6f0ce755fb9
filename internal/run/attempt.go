package run

import (
	"slices"
	"strings"

	"belay/internal/text"
)

// Attempt is a snapshot and the evidence about it so far.
type Attempt struct {
	Snapshot
	Number   int       // from 1; a step never uses one twice, even after a rollback
	Ref      string    // holds the snapshot's commit
	Reused   bool      // it is earlier work under revised terms, and took no worker's turn
	Question *Question // set if the worker stopped to ask, so that its work is unfinished
	Disputes bool      // it is the tree that the reviewer last refused, with the worker's reply
	Checked  *Checked
	Opinions []*Opinion // so far, if there are several reviewers
	Reviewed *Reviewed
	Answered *Answered
	Combined *Combined
}

// attemptState is how far an attempt's evidence has come.
type attemptState uint8

const (
	attemptUnchecked  attemptState = iota
	attemptObstructed              // the sandbox made a check fail, so it is checked again
	attemptUnreviewed              // its checks passed
	attemptHeld                    // its review passed, and a person must approve it
	attemptAccepted                // it may land
	attemptAsking                  // its worker waits for an answer
	attemptFailed                  // it can earn no gate
)

func (a *Attempt) state() attemptState {
	switch {
	case a.Question != nil:
		return attemptAsking
	case a.Obstacle() != nil:
		return attemptObstructed
	case a.FailureReason() != "":
		return attemptFailed
	case a.Checked == nil:
		return attemptUnchecked
	case a.Reviewed == nil:
		return attemptUnreviewed
	case len(a.Reviewed.Holds) > 0 && a.Answered == nil:
		return attemptHeld
	}
	return attemptAccepted
}

// EvidenceHolds lists what in its snapshot and its checks' results a person must approve.
func (a *Attempt) EvidenceHolds() []string {
	if a.Checked == nil {
		return a.Holds
	}
	return slices.Concat(a.Holds, a.Checked.Holds())
}

// evidenceCriteria lists what its snapshot and its checks' results give the reviewer to judge.
func (a *Attempt) evidenceCriteria() []string {
	if a.Checked == nil {
		return a.Criteria
	}
	return slices.Concat(a.Criteria, a.Checked.Criteria())
}

// ApplyDispute gives the review that counts for the attempt. If the reviewer stands by findings that
// the worker has disputed, a person decides between them, and the verdict keeps the reviewer's decision in Said.
func (a *Attempt) ApplyDispute(review *Reviewed) *Reviewed {
	if v := &review.Verdict; a.Disputes && v.Decision == Revise {
		v.Said, v.Decision = Revise, Human
		dispute := "the worker and the reviewer disagree. The reviewer: " + text.Clip(text.Line(v.Summary), 300) +
			" The worker: " + text.Clip(text.Line(strings.Join(a.Report.RepliesToFindings(), " ")), 300)
		review.Holds = append([]string{dispute}, review.Holds...)
	}
	return review
}

// Obstacle is what the sandbox kept from the attempt's checks, or nil.
func (a *Attempt) Obstacle() *Obstacle {
	if a.Checked == nil {
		return nil
	}
	return a.Checked.Obstacle()
}

// FailureReason says why the attempt can earn no gate, or is "" while it still may.
func (a *Attempt) FailureReason() string {
	switch {
	case a.Question != nil:
		return "the worker stopped to ask: " + text.Clip(a.Question.String(), 200)
	case len(a.Files) == 0 && len(a.SetAside) > 0:
		return "nothing changed inside its scope"
	case len(a.Files) == 0:
		return "nothing changed"
	case a.Checked != nil && a.Checked.FailureReason() != "":
		return a.Checked.FailureReason()
	case a.Reviewed != nil && a.Reviewed.Verdict.Decision == Revise:
		return "the reviewer asked for changes: " + text.Clip(text.Line(a.Reviewed.Verdict.Summary), 200)
	case a.Answered != nil && !a.Answered.Approve:
		return "a person rejected it"
	case a.Combined != nil:
		return a.Combined.FailureReason()
	}
	return ""
}

// FailureReason says why the merged tree cannot land, or is "".
func (c *Combined) FailureReason() string {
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
