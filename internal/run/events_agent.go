package run

import (
	"encoding/json"

	"belay/internal/agent"
	"belay/internal/config"
)

// TurnStarted begins an operation.
type TurnStarted struct {
	Agent   string       `json:"agent"`
	Role    Role         `json:"role"`
	Step    string       `json:"step,omitempty"`
	Attempt int          `json:"attempt,omitempty"` // that a worker makes, or that a reviewer judges
	Phase   string       `json:"phase,omitempty"`
	Key     string       `json:"key,omitempty"` // of a workflow's call
	Model   config.Model `json:"model"`
	Thread  string       `json:"thread,omitempty"`
	Log     string       `json:"log"`
}

// Used is observed usage.
type Used struct {
	Agent  string       `json:"agent"`
	Model  string       `json:"model"`
	Tokens agent.Tokens `json:"tokens"`
	Tools  int          `json:"tools,omitempty"` // calls so far in this turn
}

// HandedOff says that a prewalk's executor took over.
type HandedOff struct {
	Agent string `json:"agent"`
	Model string `json:"model"`
}

// Listed says that a prewalk has made its to-do list, so that its next edit hands off, even in a later turn.
type Listed struct {
	Step string `json:"step"`
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes. Only Answer and Failure spend an operation.
const (
	Answer      Outcome = "answered"
	Failure     Outcome = "failed"      // the agent's own: no valid answer, or no hand-off
	Fault       Outcome = "fault"       // it could not run
	Interrupted Outcome = "interrupted" // by a person or a budget
)

// TurnEnded ends an operation.
type TurnEnded struct {
	Agent   string          `json:"agent"`
	Outcome Outcome         `json:"outcome"`
	Error   string          `json:"error,omitempty"`
	Tools   int             `json:"tools,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"` // of a workflow's call
	Thread  string          `json:"thread,omitempty"`
	SHA256  string          `json:"log_sha256,omitempty"`
}

// Phase is a workflow's phase() call.
type Phase struct {
	Title string `json:"title"`
}

// Queued names a workflow's agents that wait for others to make room.
type Queued struct {
	Agents []QueuedAgent `json:"agents"`
}

// QueuedAgent is an agent that has been asked for, and has had no turn.
type QueuedAgent struct {
	ID    string `json:"id"`
	Phase string `json:"phase,omitempty"`
}

// Returned is the end of a workflow's script, or of a prewalk in place.
type Returned struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Failed []string        `json:"failed,omitempty"` // agents and steps that gave no result
	Waived string          `json:"waived,omitempty"` // how a person agreed to finalize without those
}

// Complete reports that the script has nothing more to do.
func (b *Returned) Complete() bool {
	return b != nil && b.Error == "" && (len(b.Failed) == 0 || b.Waived != "")
}

func (*TurnStarted) Kind() string { return "turn_started" }
func (*Used) Kind() string        { return "used" }
func (*HandedOff) Kind() string   { return "handed_off" }
func (*Listed) Kind() string      { return "listed" }
func (*TurnEnded) Kind() string   { return "turn_ended" }
func (*Phase) Kind() string       { return "phase" }
func (*Queued) Kind() string      { return "queued" }
func (*Returned) Kind() string    { return "returned" }

func (b *TurnStarted) apply(r *Run, e Event) {
	a := r.Agent(b.Agent)
	if a == nil {
		a = &Agent{ID: b.Agent}
		r.agents[a.ID] = a
		r.Agents = append(r.Agents, a)
	}
	a.Role, a.Step, a.Phase, a.Key, a.Model = b.Role, b.Step, b.Phase, b.Key, b.Model.Name
	a.State, a.Error = AgentRunning, ""
	a.Turns = append(a.Turns, Turn{Started: e.Time, Model: b.Model, Log: Log{File: b.Log}})
	r.running[a.ID] = a
	r.Planning.Question, r.Planning.answered = nil, false // The run has gone on without an answer, or with it.
	if b.Key != "" {
		r.CallIDs[b.Key] = a.ID
	}
	r.Ops += b.Role.cost()
	if b.Role == Worker {
		r.withNextAttempt(b.Step, b.Attempt, func(s *Step) { s.Thread.ID, s.Thread.turn = b.Thread, turnBegun })
	}
}

func (b *Used) apply(r *Run, _ Event) {
	if a := r.running[b.Agent]; a != nil {
		t := a.Turn()
		t.Observed, t.Tools, t.Tokens = true, b.Tools, t.Tokens.Plus(b.Tokens)
		u := r.usage(a.Role, b.Model)
		u.Observed, u.Tokens = true, u.Tokens.Plus(b.Tokens)
		r.Tokens += b.Tokens.Total()
	}
}

func (b *HandedOff) apply(r *Run, _ Event) {
	if a := r.running[b.Agent]; a != nil {
		a.Model, a.Turn().HandedTo = b.Model, b.Model
		if s := r.Step(a.Step); s != nil {
			s.Thread.HandedOff = true
		}
	}
}

func (b *Listed) apply(r *Run, _ Event) {
	r.withStep(b.Step, func(s *Step) { s.Thread.Listed = true })
}

func (b *TurnEnded) apply(r *Run, e Event) {
	a := r.running[b.Agent]
	if a == nil {
		return
	}
	t := a.Turn()
	t.Tools, t.Log.SHA256, a.Error = b.Tools, b.SHA256, b.Error
	r.endTurn(a, b.Outcome, e.Time)
	if s := r.Step(a.Step); s != nil && a.Role == Worker && b.Thread != "" {
		s.Thread.ID = b.Thread
	}
	if a.Key != "" && (b.Outcome == Answer || b.Outcome == Failure) {
		r.Calls[a.Key] = Call{Agent: a.ID, Result: b.Result, Error: b.Error}
	}
}

func (b *Phase) apply(r *Run, _ Event)    { r.Phase = b.Title }
func (b *Queued) apply(r *Run, _ Event)   { r.queued = append(r.queued, b.Agents...) }
func (b *Returned) apply(r *Run, _ Event) { r.Returned, r.queued = b, nil }

// Queue lists the agents that have yet to start.
func (r *Run) Queue() (queue []QueuedAgent) {
	listed := map[string]bool{}
	for _, a := range r.queued {
		if r.agents[a.ID] == nil && !listed[a.ID] {
			queue, listed[a.ID] = append(queue, a), true
		}
	}
	return queue
}
func init() {
	register(
		&TurnStarted{}, &Used{}, &HandedOff{}, &Listed{}, &TurnEnded{}, &Phase{}, &Queued{}, &Returned{},
	)
}
