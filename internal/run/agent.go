package run

import (
	"encoding/json"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
)

// Role is what an agent is for.
type Role string

// The roles.
const (
	Planner  Role = "planner"
	Worker   Role = "worker"
	Reviewer Role = "reviewer"
	Reader   Role = "agent" // a workflow's read-only agent
)

// cost is the operations that one turn spends. Planning comes before any budget is approved.
func (r Role) cost() int {
	if r == Planner {
		return 0
	}
	return 1
}

// ReviewerID names a step's reviewer. Its worker has the step's own id.
func ReviewerID(step string) string { return step + ":review" }

// AgentState is where an agent stands.
type AgentState string

// The states of an agent.
const (
	AgentPending AgentState = "pending"
	AgentRunning AgentState = "running"
	AgentDone    AgentState = "done"
	AgentFailed  AgentState = "failed"
	AgentStopped AgentState = "stopped"
)

// Agent is a planner, worker, reviewer or workflow agent, over all its turns.
type Agent struct {
	ID, Step, Phase, Key string
	Role                 Role
	State                AgentState
	Model                string // the latest
	Error                string
	Note                 string // from the person who restarted it
	Turns                []Turn // never empty
}

// Turn is one operation.
type Turn struct {
	Started, Ended time.Time
	Model          config.Model
	HandedTo       string
	Outcome        Outcome // "" while it runs
	Tokens         agent.Tokens
	Observed       bool // usage was reported
	Tools          int
	Log            Log
}

// Turn is the agent's latest.
func (a *Agent) Turn() *Turn { return &a.Turns[len(a.Turns)-1] }

// Call is the stored end of a workflow's agent() call.
type Call struct {
	Agent  string
	Result json.RawMessage
	Error  string
}

// Usage is what one role spent on one model.
type Usage struct {
	Role     Role
	Model    string
	Tokens   agent.Tokens
	Observed bool // Tokens means something
	Unknown  int  // turns that reported no usage
}

func (r *Run) usage(role Role, model string) *Usage {
	for i, u := range r.Usage {
		if u.Role == role && u.Model == model {
			return &r.Usage[i]
		}
	}
	r.Usage = append(r.Usage, Usage{Role: role, Model: model})
	return &r.Usage[len(r.Usage)-1]
}

func (r *Run) endTurn(a *Agent, outcome Outcome, at time.Time) {
	delete(r.running, a.ID)
	t := a.Turn()
	t.Outcome, t.Ended = outcome, at
	if !t.Observed && outcome != Fault {
		r.usage(a.Role, a.Model).Unknown++
	}
	if outcome == Fault || outcome == Interrupted {
		r.Ops -= a.Role.cost()
	}
	switch {
	case outcome == Answer:
		a.State = AgentDone
	case outcome != Interrupted:
		a.State = AgentFailed
	case a.State == AgentRunning:
		a.State = AgentStopped
	}
}

// abandonTurns ends the turns of a process that died, at the time of its last event.
func (r *Run) abandonTurns() {
	for _, a := range r.Agents {
		if r.running[a.ID] != nil {
			r.endTurn(a, Interrupted, r.Updated)
		}
	}
}
