// Package attempt carries out the stages of one attempt at a step: the work, its
// checks and its review. Each is a function from a Request to a Result. Both are
// plain JSON, and nothing here can read or write the journal.
package attempt

import (
	"context"
	"encoding/json"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/prompt"
	"belay/internal/run"
)

// Executor carries out requests. It is safe for concurrent use, with one request of a step at a time.
type Executor interface {
	// Execute carries out the one stage that the request has. It calls report, in
	// order, as an agent's turn goes on; an error from report ends the turn.
	// If a turn started, the Result has its Turn even when there is an error.
	Execute(ctx context.Context, req Request, report Reporter) (Result, error)
	// Finish frees what the executor keeps between a step's requests, such as its worktrees.
	Finish(step string, how Standing) error
}

// Standing is what the journal has of a step when its requests end.
type Standing struct {
	LastRef   string   `json:"last_ref,omitempty"`   // of its latest snapshot
	GatedTree git.Hash `json:"gated_tree,omitempty"` // with which it earned a gate
}

// Request is one stage of an attempt. Exactly one of its pointers is set.
type Request struct {
	Terms Terms  `json:"terms"`
	Step  string `json:"step"`

	Work    *Work    `json:"work,omitempty"`
	Assign  *Change  `json:"assign,omitempty"` // prepare a worktree for a person
	Collect *Collect `json:"collect,omitempty"`
	Retake  *Retake  `json:"retake,omitempty"`
	Check   *Check   `json:"check,omitempty"`
	Review  *Review  `json:"review,omitempty"`
}

// Terms are the parts of a contract that every stage needs.
type Terms struct {
	Room      cleanroom.Terms `json:"room"`
	Protected []string        `json:"protected,omitempty"`
	Sensitive []string        `json:"sensitive,omitempty"`
	AllChecks []plan.Check    `json:"all_checks,omitempty"` // the plan's, whose scripts are protected in every step

	Tests   run.TestTerms   `json:"tests,omitzero"`
	Agents  run.AgentTerms  `json:"agents,omitzero"`
	Commits run.CommitTerms `json:"commits,omitzero"`
}

// TermsOf picks the terms out of a contract.
func TermsOf(c run.Contract, approved bool) Terms {
	t := Terms{Room: cleanroom.TermsOf(c), Protected: c.Protected, Sensitive: c.Sensitive, AllChecks: c.Plan.AllChecks()}
	t.Tests, t.Agents, t.Commits = c.Tests, c.Agents, c.Commits
	t.Room.Unapproved = !approved
	return t
}

// Change says what a step is to change, and where its work so far is.
type Change struct {
	Task       prompt.Task `json:"task"` // has the step, and its last attempt
	Tip        git.Hash    `json:"tip"`  // of the run's branch
	Ref        string      `json:"ref"`  // where the snapshot is to be kept
	PartialRef string      `json:"partial_ref"`
	Begun      bool        `json:"begun,omitempty"`      // PartialRef may hold unfinished work
	Uncaptured bool        `json:"uncaptured,omitempty"` // a turn began, and gave no snapshot
}

// Work is one turn of the step's worker. It gives a Snapshot.
type Work struct {
	Change  Change       `json:"change"`
	Backend string       `json:"backend"`
	Model   config.Model `json:"model"`
	Prewalk bool         `json:"prewalk,omitempty"`
	Handoff *Handoff     `json:"handoff,omitempty"` // set until a prewalk has handed off
	Thread  string       `json:"thread,omitempty"`  // to continue
	Forget  bool         `json:"forget,omitempty"`  // start a new thread instead, as that one's context is full
}

// Handoff names the model that takes over after the first edit.
type Handoff struct {
	Executor config.Model `json:"executor"`
	Nudges   int          `json:"nudges"`
	Listed   bool         `json:"listed,omitempty"` // the thread has made its to-do list
}

// Collect takes a Snapshot of the worktree that a person has submitted.
type Collect struct {
	Change Change   `json:"change"`
	Base   git.Hash `json:"base"` // the commit that it was assigned at
}

// Retake gives a new Snapshot of existing work, under the step's revised scope.
type Retake struct {
	Step     plan.Step      `json:"step"`
	Ref      string         `json:"ref"`
	Attempts []run.Snapshot `json:"attempts"`
	SetAside []string       `json:"set_aside,omitempty"`
}

// Review is one turn of a fresh reviewer. It gives Reviewed.
type Review struct {
	Agent   string            `json:"agent"`
	On      cleanroom.Subject `json:"on"`
	Step    plan.Step         `json:"step"`
	Case    prompt.Case       `json:"case"` // without its diff
	Backend string            `json:"backend"`
	Model   config.Model      `json:"model"`
	// PersonObjected says that a person has rejected an earlier attempt, or has yet to answer about one.
	PersonObjected bool `json:"person_objected,omitempty"`
}

// Result is what a request gave. The caller fills in the step and attempt of its events.
type Result struct {
	Turn     *run.TurnEnded `json:"turn,omitempty"`
	Snapshot *run.Snapshot  `json:"snapshot,omitempty"`
	Question *run.Question  `json:"question,omitempty"` // with the Snapshot of a worker that is blocked
	Assigned *run.Assigned  `json:"assigned,omitempty"`
	Checked  *run.Checked   `json:"checked,omitempty"`
	Reviewed *run.Reviewed  `json:"reviewed,omitempty"`
	// Answer is a validated answer to a Question, or the last message of a turn in the checkout.
	Answer json.RawMessage `json:"answer,omitempty"`
}

// Reporter receives the progress of an agent's turn.
type Reporter func(Progress) error

// Progress is the start of a turn, or else an activity of it, already redacted.
type Progress struct {
	Start    *TurnStart     `json:"start,omitempty"`
	Activity agent.Activity `json:"activity,omitzero"`
	Tools    int            `json:"tools,omitempty"` // used so far
}

// TurnStart comes before the model is first called.
type TurnStart struct {
	Model  config.Model `json:"model"`
	Thread string       `json:"thread"`
	Log    string       `json:"log"`
}
