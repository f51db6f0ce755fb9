package run

import (
	"maps"
	"slices"

	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
)

// An event about an attempt names it by number, so that one which arrives late cannot be
// applied to a newer attempt. Events that version 0.1.0 stored have no number, and
// are about the latest attempt.

// StepAdded is a workflow's step() call.
type StepAdded struct {
	Key   string       `json:"key"`
	Step  plan.Step    `json:"step"`
	Model config.Model `json:"model"`
}

// Assigned hands a step's worktree to a person, under the manual backend.
type Assigned struct {
	Step    string   `json:"step"`
	Attempt int      `json:"attempt,omitempty"`
	Base    git.Hash `json:"base"`
	Dir     string   `json:"dir"`
	Task    string   `json:"task"`
}

// Submitted says that the person is done with an assigned worktree.
type Submitted struct {
	Step    string `json:"step"`
	Attempt int    `json:"attempt,omitempty"`
	By      string `json:"by"`
}

// Worked begins an attempt's evidence.
type Worked struct {
	Step     string    `json:"step"`
	Attempt  int       `json:"attempt,omitempty"`
	Snapshot Snapshot  `json:"snapshot"`
	Reused   bool      `json:"reused,omitempty"`   // earlier work under revised terms, with no worker's turn
	Question *Question `json:"question,omitempty"` // the worker stopped to ask this
}

// Failed blocks a step whose worker gave no snapshot.
type Failed struct {
	Step    string `json:"step"`
	Attempt int    `json:"attempt,omitempty"`
	Why     string `json:"why"`
}

// Reviewed is the review of an attempt's snapshot.
type Reviewed struct {
	Step    string   `json:"step"`
	Attempt int      `json:"attempt,omitempty"`
	Tree    git.Hash `json:"tree"`
	Verdict Verdict  `json:"verdict"`
	Holds   []string `json:"holds,omitempty"`   // why a person must approve it
	Unshown []string `json:"unshown,omitempty"` // files that the reviewer's prompt did not have in full
}

// Answered is a person's decision at a human gate.
type Answered struct {
	Step    string   `json:"step"`
	Attempt int      `json:"attempt,omitempty"`
	Tree    git.Hash `json:"tree"`
	Approve bool     `json:"approve"`
	Note    string   `json:"note,omitempty"`
	By      string   `json:"by"`
}

// Combined is an attempt merged onto a branch that had moved, and checked again.
type Combined struct {
	Step      string   `json:"step"`
	Attempt   int      `json:"attempt,omitempty"`
	Onto      git.Hash `json:"onto"`
	Tree      git.Hash `json:"tree"`
	Conflicts []string `json:"conflicts,omitempty"`
	Empty     bool     `json:"empty,omitempty"` // the branch already has the whole change
	Results   Results  `json:"results,omitempty"`
}

// Gated is journaled before the branch moves.
type Gated struct {
	Gate Gate `json:"gate"`
}

// Moved says that the branch is at a commit, or with none that it is gone.
type Moved struct {
	To git.Hash `json:"to"`
}

// Passed is the final gate.
type Passed struct {
	Commit git.Hash `json:"commit"`
}

// Retried gives steps a fresh allowance, and has a workflow's agents run again.
type Retried struct {
	Steps  []string `json:"steps,omitempty"`
	Agents []string `json:"agents,omitempty"`
	Note   string   `json:"note,omitempty"`
	Ops    int      `json:"ops,omitempty"` // added to the budget
	By     string   `json:"by"`
}

// RolledBack undoes steps. Later gates leave the branch, to land again.
type RolledBack struct {
	Steps []string `json:"steps"` // the one named, then those that need it
	Kept  string   `json:"kept"`  // the ref of the branch as it was
	Note  string   `json:"note,omitempty"`
	Ops   int      `json:"ops,omitempty"` // added to the budget
	By    string   `json:"by"`
}

func (*StepAdded) Kind() string  { return "step_added" }
func (*Assigned) Kind() string   { return "assigned" }
func (*Submitted) Kind() string  { return "submitted" }
func (*Worked) Kind() string     { return "worked" }
func (*Failed) Kind() string     { return "failed" }
func (*Checked) Kind() string    { return "checked" }
func (*Reviewed) Kind() string   { return "reviewed" }
func (*Answered) Kind() string   { return "answered" }
func (*Combined) Kind() string   { return "combined" }
func (*Gated) Kind() string      { return "gated" }
func (*Moved) Kind() string      { return "moved" }
func (*Passed) Kind() string     { return "passed" }
func (*Retried) Kind() string    { return "retried" }
func (*RolledBack) Kind() string { return "rolled_back" }

func (b *StepAdded) apply(r *Run, _ Event) {
	s := r.defineStep(b.Step)
	s.Key, s.WorkerModel = b.Key, b.Model
	s.binding.inherited = r.Contract.Workflow != nil && slices.Equal(b.Step.Scope, r.Contract.Workflow.Scope)
	r.Steps, r.CallIDs[b.Key] = append(r.Steps, s), s.ID
}

func (b *Assigned) apply(r *Run, _ Event) {
	r.withNextAttempt(b.Step, b.Attempt, func(s *Step) {
		s.Assignment = Assignment{State: Editing, Base: b.Base, Dir: b.Dir, Task: b.Task}
		if s.Thread.turn == turnMissedRetry {
			s.Thread.turn = turnBegun // the person's task has the retry's note
		}
	})
}

func (b *Submitted) apply(r *Run, e Event) {
	r.withNextAttempt(b.Step, b.Attempt, func(s *Step) {
		if s.Assignment.State != Unassigned {
			s.Assignment.State, s.ResumedAt = HandedIn, e.Seq
			r.clearStop()
		}
	})
}

func (b *Worked) apply(r *Run, _ Event) {
	r.withNextAttempt(b.Step, b.Attempt, func(s *Step) {
		a := Attempt{Snapshot: b.Snapshot, Number: s.NextAttempt(), Reused: b.Reused, Question: b.Question, Ref: r.AttemptRef(*s)}
		if before := s.Last(); b.Reused && before != nil && !a.Report.Structured {
			a.Report = before.Report
		}
		s.Attempts = append(s.Attempts, a)
		s.lastNumber++
		if s.stuck() {
			s.judgeUnchangedTree()
		}
		if refusal := b.Snapshot.Refusal; refusal != nil { // A formatter or a hook failed, which is repaired as a check is.
			s.Last().Checked, s.Last().Reviewed = &Checked{Step: b.Step, Attempt: a.Number, Results: Results{*refusal}}, nil
		}
		if b.Question != nil && !r.Contract.Budget.OpsFixed {
			r.extraOps++ // The default cap counts attempts, and a question is none.
		}
		// Any new snapshot is cut to the revised scope. But only a retake brings
		// back what earlier attempts set aside, so one is still owed if they did.
		if b.Reused || s.ID == FinalID || len(s.SetAside()) <= len(b.Snapshot.SetAside) {
			s.owes &^= owesRetake
		}
		// A retry is answered only by work that began after it, and so was given its note.
		if !b.Reused && s.Thread.turn != turnMissedRetry {
			s.owes &^= owesRetry
			s.Thread.Outdated, s.OldNotes, s.Note = false, s.Notes(), ""
		}
		s.Thread.turn, s.Assignment, s.checkpoint = turnCaptured, Assignment{}, nil
	})
}

// judgeUnchangedTree deals with a repair that left a tree as the reviewer refused it. The tree keeps its
// verdict, since another reviewer might pass it by chance, unless the worker has replied to the findings.
func (s *Step) judgeUnchangedTree() {
	before, last := s.Attempts[len(s.Attempts)-2], s.Last()
	if before.Reviewed == nil || before.Reviewed.Verdict.Decision != Revise {
		return
	}
	last.Checked, last.Disputes = before.Checked, len(last.Report.RepliesToFindings()) > 0
	if !last.Disputes {
		last.Reviewed = before.Reviewed
	}
}

func (b *Failed) apply(r *Run, _ Event) {
	r.withNextAttempt(b.Step, b.Attempt, func(s *Step) { s.failure = b.Why })
}

func (b *Checked) apply(r *Run, _ Event) {
	r.cacheResults(b.OnBase)
	r.cacheResults(b.Results)
	r.addCheckTime(b.Step, b.Results) // Those on the base mostly ran during the worker's turn.
	if b.Proof != nil {
		r.cacheResults(b.Proof.Results)
		r.addCheckTime(b.Step, b.Proof.Results)
	}
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) { a.Checked = b })
}

func (b *Reviewed) apply(r *Run, _ Event) {
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) {
		if a.Tree == b.Tree {
			a.Reviewed = b
		}
	})
}

func (b *Answered) apply(r *Run, e Event) {
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) {
		if a.Tree == b.Tree {
			s := r.Step(b.Step)
			a.Answered, s.ResumedAt = b, e.Seq
			if b.Note != "" {
				s.OldNotes = append(slices.Clip(s.OldNotes), b.Note) // A repair is told it as the reason for the rejection.
			}
			r.clearStop()
		}
	})
}

func (b *Combined) apply(r *Run, _ Event) {
	r.cacheResults(b.Results)
	r.addCheckTime(b.Step, b.Results)
	r.withAttempt(b.Step, b.Attempt, func(a *Attempt) { a.Combined = b })
}

func (b *Gated) apply(r *Run, _ Event) {
	r.withStep(b.Gate.Step, func(s *Step) { s.Gate = &b.Gate })
	r.Gates, r.LastSigned, r.gatesByCommit[string(b.Gate.Commit)] = append(r.Gates, b.Gate), &b.Gate, &b.Gate
}

func (b *Moved) apply(r *Run, _ Event)  { r.BranchAt = b.To }
func (b *Passed) apply(r *Run, _ Event) { r.passedCommit = b.Commit }

func (b *Retried) apply(r *Run, e Event) {
	r.Returned, r.Finalized = nil, nil
	r.clearStop()
	r.extraOps += b.Ops
	// A person who retries may have fixed the cause, so failures are tried afresh.
	maps.DeleteFunc(r.Results, func(_ CheckKey, c CheckResult) bool { return !c.Passed })
	for _, id := range b.Steps {
		r.withStep(id, func(s *Step) {
			s.renewAllowance(max(1, r.Contract.Budget.Repairs))
			s.owes |= owesRetry
			s.Note, s.ResumedAt, s.checkpoint = joinNotes(s.Note, b.Note), e.Seq, nil
			if r.running[id] != nil {
				s.Thread.turn = turnMissedRetry
			} else if s.Thread.turn == turnMissedRetry {
				s.Thread.turn = turnBegun
			}
		})
	}
	for _, id := range b.Agents {
		if a := r.Agent(id); a != nil {
			delete(r.Calls, a.Key)
			a.State, a.Note = AgentPending, joinNotes(a.Note, b.Note)
			r.withStep(a.Step, func(s *Step) { s.ResumedAt = e.Seq })
		}
	}
}

func (b *RolledBack) apply(r *Run, e Event) {
	r.Stop, r.Returned = nil, nil
	r.extraOps += b.Ops
	if first := slices.IndexFunc(r.Gates, func(g Gate) bool { return slices.Contains(b.Steps, g.Step) }); first >= 0 {
		for _, g := range r.Gates[first:] {
			r.withStep(g.Step, func(s *Step) { s.Gate, s.Last().Combined = nil, nil })
		}
		r.Gates = slices.Clone(r.Gates[:first])
	}
	for i, id := range b.Steps {
		r.withStep(id, func(s *Step) {
			// One number is skipped, because unfinished work may be saved under its ref.
			*s = Step{
				Step: s.Step, Key: s.Key, WorkerModel: s.WorkerModel, ResumedAt: e.Seq, OldNotes: s.Notes(),
				terms: s.terms, binding: scopeBinding{inherited: s.binding.inherited}, lastNumber: s.lastNumber + 1,
			}
			if i == 0 {
				s.Note = b.Note
			}
		})
	}
	r.adoptContract() // a step that has lost its gate is held to the contract in force
}
func init() {
	register(
		&StepAdded{}, &Assigned{}, &Submitted{}, &Worked{}, &Failed{}, &Checked{}, &Reviewed{},
		&Answered{}, &Combined{}, &Gated{}, &Moved{}, &Passed{}, &Retried{}, &RolledBack{},
	)
}
