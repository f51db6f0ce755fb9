package run

import (
	"maps"
	"slices"

	"belay/internal/config"
	"belay/internal/plan"
)

// StepAdded is a workflow's step() call.
type StepAdded struct {
	Key   string       `json:"key"`
	Step  plan.Step    `json:"step"`
	Model config.Model `json:"model"`
}

// Assigned hands a step's worktree to a person, under the manual backend.
type Assigned struct {
	Step string `json:"step"`
	Base string `json:"base"`
	Dir  string `json:"dir"`
	Task string `json:"task"`
}

// Submitted says that the person is done with an assigned worktree.
type Submitted struct {
	Step string `json:"step"`
	By   string `json:"by"`
}

// Worked begins an attempt's evidence.
type Worked struct {
	Step     string   `json:"step"`
	Snapshot Snapshot `json:"snapshot"`
	Reused   bool     `json:"reused,omitempty"` // earlier work under revised terms, with no worker's turn
}

// Failed blocks a step whose worker gave no snapshot.
type Failed struct {
	Step string `json:"step"`
	Why  string `json:"why"`
}

// Checked is the checks' results on an attempt's snapshot.
type Checked struct {
	Step    string  `json:"step"`
	Results Results `json:"results"`
	OnBase  Results `json:"on_base,omitempty"` // the failed check, tried on the base
	Proof   *Proof  `json:"proof,omitempty"`
}

// Reviewed is the review of an attempt's snapshot.
type Reviewed struct {
	Step    string   `json:"step"`
	Tree    string   `json:"tree"`
	Verdict Verdict  `json:"verdict"`
	Holds   []string `json:"holds,omitempty"` // why a person must approve it
}

// Answered is a person's decision at a human gate.
type Answered struct {
	Step    string `json:"step"`
	Tree    string `json:"tree"`
	Approve bool   `json:"approve"`
	Note    string `json:"note,omitempty"`
	By      string `json:"by"`
}

// Combined is an attempt merged onto a branch that had moved, and checked again.
type Combined struct {
	Step      string   `json:"step"`
	Onto      string   `json:"onto"`
	Tree      string   `json:"tree"`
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
	To string `json:"to"`
}

// Passed is the final gate.
type Passed struct {
	Commit string `json:"commit"`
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
	s := r.define(b.Step)
	s.Key, s.WorkerModel = b.Key, b.Model
	s.inherits = r.Contract.Workflow != nil && slices.Equal(b.Step.Scope, r.Contract.Workflow.Scope)
	r.Steps, r.CallIDs[b.Key] = append(r.Steps, s), s.ID
}

func (b *Assigned) apply(r *Run, _ Event) {
	r.onStep(b.Step, func(s *Step) { s.Assigned, s.Submitted = b, false })
}

func (b *Submitted) apply(r *Run, e Event) {
	r.onStep(b.Step, func(s *Step) { s.Submitted, s.Woken, r.Stop = true, e.Seq, nil })
}

func (b *Worked) apply(r *Run, _ Event) {
	r.onStep(b.Step, func(s *Step) {
		s.Attempts = append(s.Attempts, Attempt{Snapshot: b.Snapshot, Reused: b.Reused, Ref: r.AttemptRef(*s)})
		if n := len(s.Attempts); s.stuck() && !b.Reused {
			// A refused tree is not put to another reviewer, who might pass it by chance.
			if before := s.Attempts[n-2]; before.Reviewed != nil && before.Reviewed.Verdict.Decision == Revise {
				s.Last().Checked, s.Last().Reviewed = before.Checked, before.Reviewed
			}
		}
		s.Serial++
		// Work that was under way during a revision is retaken too, for what earlier attempts set aside.
		s.Revised = s.Revised && !b.Reused && s.ID != FinalID && len(s.SetAside()) > len(b.Snapshot.SetAside)
		s.Assigned, s.Submitted, s.unfinished = nil, false, false
		if b.Reused {
			s.Allowed++
		} else if !s.unheard {
			s.Redo, s.Restate, s.Note = false, false, ""
		}
	})
}

func (b *Failed) apply(r *Run, _ Event) {
	r.onStep(b.Step, func(s *Step) { s.Failure = b.Why })
}

func (b *Checked) apply(r *Run, _ Event) {
	r.remember(b.OnBase)
	r.remember(b.Results)
	if b.Proof != nil {
		r.remember(b.Proof.Results)
	}
	r.onAttempt(b.Step, func(a *Attempt) { a.Checked = b })
}

func (b *Reviewed) apply(r *Run, _ Event) {
	r.onAttempt(b.Step, func(a *Attempt) {
		if a.Tree == b.Tree {
			a.Reviewed = b
		}
	})
}

func (b *Answered) apply(r *Run, e Event) {
	r.onStep(b.Step, func(s *Step) {
		if a := s.Last(); a != nil && a.Tree == b.Tree {
			a.Answered, s.Woken, r.Stop = b, e.Seq, nil
		}
	})
}

func (b *Combined) apply(r *Run, _ Event) {
	r.remember(b.Results)
	r.onAttempt(b.Step, func(a *Attempt) { a.Combined = b })
}

func (b *Gated) apply(r *Run, _ Event) {
	r.onStep(b.Gate.Step, func(s *Step) { s.Gate = &b.Gate })
	r.Gates, r.Sealed, r.earned[b.Gate.Commit] = append(r.Gates, b.Gate), &b.Gate, &b.Gate
}

func (b *Moved) apply(r *Run, _ Event)  { r.BranchAt = b.To }
func (b *Passed) apply(r *Run, _ Event) { r.passed = b.Commit }

func (b *Retried) apply(r *Run, e Event) {
	r.Stop, r.Returned, r.Finalized = nil, nil, nil
	r.extraOps += b.Ops
	// A person who retries may have mended the cause, so failures are tried afresh.
	maps.DeleteFunc(r.Results, func(_ CheckKey, c CheckResult) bool { return !c.Passed })
	for _, id := range b.Steps {
		r.onStep(id, func(s *Step) {
			s.renew(max(1, r.Contract.Budget.Repairs), e.Seq)
			s.Note, s.Redo, s.unheard = b.Note, true, r.open[id] != nil
		})
	}
	for _, id := range b.Agents {
		if a := r.Agent(id); a != nil {
			delete(r.Calls, a.Key)
			a.State, a.Note = AgentPending, b.Note
			r.onStep(a.Step, func(s *Step) { s.Woken = e.Seq })
		}
	}
}

func (b *RolledBack) apply(r *Run, e Event) {
	r.Stop, r.Returned = nil, nil
	r.extraOps += b.Ops
	if first := slices.IndexFunc(r.Gates, func(g Gate) bool { return slices.Contains(b.Steps, g.Step) }); first >= 0 {
		for _, g := range r.Gates[first:] {
			r.onStep(g.Step, func(s *Step) { s.Gate, s.Last().Combined = nil, nil })
		}
		r.Gates = slices.Clone(r.Gates[:first])
	}
	for i, id := range b.Steps {
		r.onStep(id, func(s *Step) {
			*s = Step{Step: s.Step, Key: s.Key, WorkerModel: s.WorkerModel, terms: s.terms, inherits: s.inherits, Serial: s.Serial + 1, Woken: e.Seq}
			if i == 0 {
				s.Note = b.Note
			}
		})
	}
	r.adopt() // what left the branch answers to today's terms
}
