package run

import (
	"encoding/json"
	"time"

	"belay/internal/git"
	"belay/internal/problem"
)

// State is where a run stands.
type State string

// The states of a run.
const (
	StateProposed  State = "proposed"
	StateRunning   State = "running"
	StatePaused    State = "paused"
	StateBlocked   State = "blocked"
	StatePassed    State = "passed"
	StateFinalized State = "finalized"
	StateCancelled State = "cancelled"
)

// Summary is a run in a line.
type Summary struct {
	ID       string    `json:"id"`
	Goal     string    `json:"goal"`
	State    State     `json:"state"`
	Reason   string    `json:"reason"`
	Next     []string  `json:"next"`
	Base     git.Hash  `json:"base"`
	Branch   string    `json:"branch"`
	Workflow string    `json:"workflow,omitempty"`
	Gated    int       `json:"gated"`
	Planned  int       `json:"planned"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// Status is the public form of a run.
type Status struct {
	Summary
	Tip      git.Hash        `json:"tip"`
	Digest   string          `json:"digest"`
	Phase    string          `json:"phase,omitempty"`
	ResetsAt time.Time       `json:"resets_at,omitzero"`
	Question *Question       `json:"question,omitempty"` // the planner's, while it is open
	Steps    []StepStatus    `json:"steps"`
	Agents   []AgentStatus   `json:"agents"`
	Usage    []UsageStatus   `json:"usage"`
	Budget   BudgetStatus    `json:"budget"`
	Result   json.RawMessage `json:"result"`
}

// StepStatus is the public form of a step.
type StepStatus struct {
	ID       string   `json:"id"`
	Goal     string   `json:"goal"`
	State    string   `json:"state"` // pending, working, checking, reviewing, waiting, blocked or gated
	Reason   string   `json:"reason,omitempty"`
	Attempts int      `json:"attempts"`
	Commit   git.Hash `json:"commit"`
	SetAside []string `json:"set_aside"`
	Worktree string   `json:"worktree,omitempty"` // where to edit, under the manual backend

	Question *Question `json:"question,omitempty"` // its worker's, while it is open
	Next     []string  `json:"next,omitempty"`     // the commands that move it on, if it is blocked or waiting

	CheckMillis int64 `json:"-"` // of its finished checks, for the dashboard
}

// AgentStatus is the public form of an agent.
type AgentStatus struct {
	ID     string     `json:"id"`
	Role   Role       `json:"role"`
	Phase  string     `json:"phase"`
	State  AgentState `json:"state"`
	Model  string     `json:"model"`
	Tokens *int64     `json:"tokens"`
	Tools  int        `json:"tools"`
	Millis int64      `json:"ms"` // of its finished turns
	Error  string     `json:"error,omitempty"`
}

// UsageStatus is the public form of usage. What is unknown is null.
type UsageStatus struct {
	Role    Role   `json:"role"`
	Model   string `json:"model"`
	Input   *int64 `json:"input"`
	Cached  *int64 `json:"cached"`
	Output  *int64 `json:"output"`
	Unknown int    `json:"unknown_turns,omitempty"` // turns that the counts leave out
}

// BudgetStatus is what is spent, and the limits.
type BudgetStatus struct {
	Ops       int    `json:"ops"`
	MaxOps    int    `json:"max_ops"`
	Tokens    *int64 `json:"tokens"`
	MaxTokens int64  `json:"max_tokens,omitempty"`
	Millis    int64  `json:"active_ms"`
	MaxMillis int64  `json:"max_active_ms"`
}

// Summary says where the run stands, why, and what to type next.
func (r *Run) Summary() Summary {
	s := Summary{
		ID: r.ID, Goal: r.Contract.Plan.Goal, Base: r.Contract.Base, Branch: r.Branch,
		Gated: len(r.Gates), Planned: len(r.Steps), Created: r.Created, Updated: r.Updated,
	}
	if w := r.Contract.Workflow; w != nil {
		s.Workflow = w.Name
	}
	s.State, s.Reason, s.Next = r.stateAndAdvice()
	if s.Next == nil {
		s.Next = []string{}
	}
	return s
}

func (r *Run) stateAndAdvice() (State, string, []string) {
	command := func(name string) []string { return []string{"belay " + name + " " + r.ID} }
	switch {
	case r.Cancelled != nil:
		return StateCancelled, "it was cancelled", nil
	case r.Planning.Nothing != nil:
		return StateFinalized, "nothing to do: " + r.Planning.Nothing.Notes, nil
	case r.Finalized != nil && r.Finalized.Receipt == "":
		return StateFinalized, "", nil
	case r.Finalized != nil:
		return StateFinalized, "", command("receipt")
	case r.Live:
		next := command("watch")
		for _, id := range r.Askers() {
			next = append(next, r.AnswerCommand(id))
		}
		return StateRunning, "", next
	case r.Planning.Question != nil && r.Contract.Unplanned():
		return StatePaused, "the planner asks: " + r.Planning.Question.String(), command("answer")
	case r.Planning.answered && !r.Contract.Unplanned() && !r.Passed():
		return StatePaused, "the planner has its answer", command("plan rebuild")
	case !r.Approved() && !r.Contract.Unplanned() && r.LastApproved != nil:
		return StateProposed, "the revised plan needs approval; belay reject withdraws it", append(command("approve"), command("resume")...)
	case !r.Approved() && !r.Contract.Unplanned():
		return StateProposed, "the plan needs approval", append(command("approve"), command("resume")...)
	case r.Passed():
		return StatePassed, "every gate is earned", command("finalize")
	case r.Driver != nil:
		return StatePaused, "the process that drove it ended", command("resume")
	case r.Stop == nil || r.Stop.Reason == "":
		return StatePaused, "it is ready to go on", command("resume")
	case r.Stop.Exit == problem.Blocked:
		return StateBlocked, r.Stop.Reason, r.Stop.Next
	}
	return StatePaused, r.Stop.Reason, r.Stop.Next
}

// Status gives the run's public form.
func (r *Run) Status() Status {
	b := r.Contract.Budget
	s := Status{
		Summary: r.Summary(), Tip: r.Tip(), Digest: r.Digest, Phase: r.Phase, Question: r.Planning.Question,
		Steps: make([]StepStatus, len(r.Steps)), Agents: make([]AgentStatus, len(r.Agents)), Usage: make([]UsageStatus, len(r.Usage)),
		Budget: BudgetStatus{Ops: r.Ops, MaxOps: r.MaxOps(), Tokens: r.KnownTokens(), MaxTokens: b.Tokens, Millis: r.Active.Milliseconds(), MaxMillis: b.Millis},
	}
	for i, step := range r.Steps {
		s.Steps[i] = r.StepStatus(step)
	}
	for i, a := range r.Agents {
		s.Agents[i] = r.AgentStatus(a)
	}
	for _, a := range r.Queue() {
		s.Agents = append(s.Agents, AgentStatus{ID: a.ID, Role: Reader, Phase: a.Phase, State: AgentPending})
	}
	for i, u := range r.Usage {
		s.Usage[i] = UsageStatus{Role: u.Role, Model: u.Model, Unknown: u.Unknown}
		if u.Observed {
			s.Usage[i].Input, s.Usage[i].Cached, s.Usage[i].Output = &u.Tokens.Input, &u.Tokens.Cached, &u.Tokens.Output
		}
	}
	if r.Stop != nil {
		s.ResetsAt = r.Stop.ResetsAt
	}
	if r.Returned != nil {
		s.Result = r.Returned.Result
	}
	return s
}

// StepStatus gives a step's public form.
func (r *Run) StepStatus(step *Step) StepStatus {
	s := StepStatus{
		ID: step.ID, Goal: step.Goal, Reason: r.Why(step), Attempts: step.Spent(), SetAside: AsidePaths(step.SetAside()),
		CheckMillis: r.checkMillis[step.ID],
	}
	if r.IsOpen() {
		s.Next = r.Remedies(step)
	}
	switch stage := r.Next(step); {
	case stage == Done:
		s.State, s.Commit = "gated", step.Gate.Commit
	case stage == Block:
		s.State = "blocked"
	case stage == Ask:
		s.State, s.Question = "waiting", step.Last().Question
	case stage == Wait:
		s.State = "waiting"
	case stage == Review:
		s.State = "reviewing"
	case stage != Work:
		s.State = "checking"
	case step.Assignment.State != Unassigned:
		s.State, s.Worktree = "waiting", step.Assignment.Dir
	case r.Live && r.running[step.ID] != nil || len(step.Attempts) > 0:
		s.State = "working"
	default:
		s.State = "pending"
	}
	return s
}

// AgentStatus gives an agent's public form.
func (r *Run) AgentStatus(a *Agent) AgentStatus {
	s := AgentStatus{ID: a.ID, Role: a.Role, Phase: a.Phase, State: a.State, Model: a.Model, Error: a.Error}
	if s.Phase == "" {
		s.Phase = a.Step
	}
	if a.State == AgentRunning && !r.Live {
		s.State = AgentStopped
	}
	var tokens int64
	for _, t := range a.Turns {
		s.Tools += t.Tools
		if t.Observed {
			tokens += t.Tokens.Total()
			s.Tokens = &tokens
		}
		if t.Outcome != "" {
			s.Millis += t.Ended.Sub(t.Started).Milliseconds()
		}
	}
	return s
}
