package inspect

import (
	"slices"

	"belay/internal/run"
	"belay/internal/text"
)

// Action is something that a person can do to a run, a step or an agent.
type Action string

// The actions.
const (
	Approve  Action = "approve"
	Reject   Action = "reject"
	Answer   Action = "answer"
	Grant    Action = "grant" // answer, and approve the paths or network that a worker needs
	Finalize Action = "finalize"
	Pause    Action = "pause"
	Resume   Action = "resume"
	Stop     Action = "stop"
	Retry    Action = "retry"
	Save     Action = "save"
)

// Actions are those worth offering now. The engine still decides whether one may be done, and asks for consent.
type Actions []Action

// Has reports whether an action is among them.
func (a Actions) Has(action Action) bool { return slices.Contains(a, action) }

func (a *Actions) addIf(applies bool, actions ...Action) {
	if applies {
		*a = append(*a, actions...)
	}
}

// Offer is an action on a run or one of its steps, and the command that does it.
type Offer struct {
	Action  Action `json:"action"`
	Step    string `json:"step,omitempty"`
	Command string `json:"command"`
}

func offers(r *run.Run) []Offer {
	all := []Offer{}
	for _, action := range runActions(r) {
		if action != Save { // It needs a name, so there is no command to give.
			all = append(all, Offer{Action: action, Command: "belay " + string(action) + " " + r.ID})
		}
	}
	for _, s := range shownSteps(r) {
		for _, action := range stepActions(r, s) {
			command := "belay " + string(action) + " " + r.ID + text.Flag("--step", s.ID)
			if action == Grant {
				command = r.AnswerCommand(s.ID)
			}
			all = append(all, Offer{action, s.ID, command})
		}
	}
	return all
}

func runActions(r *run.Run) (actions Actions) {
	state := r.Summary().State
	failed := slices.ContainsFunc(r.Agents, func(a *run.Agent) bool { return a.Key != "" && a.State == run.AgentFailed })
	blocked := slices.ContainsFunc(r.Steps, func(s *run.Step) bool { return r.Next(s) == run.Block })
	actions.addIf(state == run.StateProposed, Approve)
	actions.addIf(r.IsOpen() && r.OpenQuestion(run.PlannerID) != nil && r.Contract.Unplanned(), Answer)
	actions.addIf(state == run.StatePassed, Finalize)
	actions.addIf(r.Live, Pause, Stop)
	actions.addIf(state == run.StateProposed || state == run.StatePaused || state == run.StateBlocked, Resume)
	actions.addIf(r.IsOpen() && (state == run.StateBlocked || blocked || failed), Retry)
	actions.addIf(r.Contract.Workflow != nil, Save)
	return actions
}

// StepActions gives those of a step. There are none for a step that the run does not have.
func (v *View) StepActions(step ExactID) Actions {
	if s := v.run.Step(string(step)); s != nil {
		return stepActions(v.run, s)
	}
	return nil
}

func stepActions(r *run.Run, s *run.Step) (actions Actions) {
	if !r.IsOpen() {
		return nil
	}
	stage, worker := r.Next(s), r.Agent(s.ID)
	idle := worker != nil && r.AgentStatus(worker).State != run.AgentRunning
	actions.addIf(stage == run.Wait, Approve, Reject)
	if question := r.OpenQuestion(s.ID); question != nil {
		actions = append(actions, Answer)
		actions.addIf(question.Needs() != "" && r.Contract.Workflow == nil, Grant)
	}
	actions.addIf(stage == run.Block || stage == run.Work && idle, Retry)
	return actions
}

func agentActions(a *run.Agent, state run.AgentState, open bool) (actions Actions) {
	actions.addIf(state == run.AgentRunning, Stop)
	actions.addIf(open && a.Key != "", Retry)
	return actions
}

// shownSteps lists the steps, and the final gate once it has begun.
func shownSteps(r *run.Run) []*run.Step {
	if len(r.Gates) > 0 && r.Final.Last() != nil {
		return r.AllSteps()
	}
	return r.Steps
}
