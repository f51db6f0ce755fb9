package inspect

import (
	"fmt"
	"slices"
	"time"

	"belay/internal/git"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/run"
)

// Overview is a run with a line's worth about each step and agent. It leaves out
// results and evidence, so it is cheap enough to make for every change.
type Overview struct {
	run.Summary
	Head      journal.Head
	Live      bool
	Request   *run.Requested // a pause or a stop that the driver has yet to heed
	Tip       git.Hash
	Phase     string // "" once the script has returned
	Budget    run.BudgetStatus
	Uncounted bool      // some turns reported no usage
	ClockedAt time.Time // when a live driver last journaled its active time
	Queued    int       // agents that have yet to start
	Actions   Actions
	Steps     []Step
	Agents    []Agent
}

// Step is a step, or the final gate, in an Overview.
type Step struct {
	run.StepStatus
	Key      ExactID
	Unmet    []string // the steps that it needs, and that are not gated
	Snapshot git.Hash // the commit of its latest attempt, or ""
	Version  string   // changes when it gets a new snapshot, new results of checks or a gate
	Actions  Actions
}

// Agent is an agent that has had a turn, in an Overview.
type Agent struct {
	run.AgentStatus
	Key, Step      ExactID
	HandedFrom     string    // the model that began, if a prewalk handed off
	Began          time.Time // its first turn
	Started, Ended time.Time // its latest
	Log            string    // names its latest turn's log
	Actions        Actions
}

// Overview gives the run's.
func (v *View) Overview() Overview {
	r := v.run
	status := r.Status()
	o := Overview{
		Summary: status.Summary, Head: r.Head(), Live: r.Live, Tip: status.Tip, Budget: status.Budget,
		Uncounted: slices.ContainsFunc(r.Usage, func(u run.Usage) bool { return u.Unknown > 0 }),
		Queued:    len(status.Agents) - len(r.Agents), Actions: runActions(r), Agents: make([]Agent, len(r.Agents)),
	}
	if r.Live {
		o.Request, o.ClockedAt = r.Request, clockedAt(r)
	}
	if r.Returned == nil {
		o.Phase = r.Phase
	}
	for _, s := range shownSteps(r) {
		o.Steps = append(o.Steps, stepOf(r, s))
	}
	open := r.IsOpen()
	for i, a := range r.Agents {
		o.Agents[i] = agentOf(a, status.Agents[i], open)
	}
	return redacted(v, o)
}

func clockedAt(r *run.Run) time.Time {
	for _, e := range slices.Backward(r.Events) {
		switch e.Body.(type) {
		case *run.Clock, *run.Started:
			return e.Time
		}
	}
	return time.Time{}
}

func stepOf(r *run.Run, s *run.Step) Step {
	step := Step{StepStatus: r.StepStatus(s), Key: ExactID(s.ID), Actions: stepActions(r, s)}
	switch {
	case s != r.Final:
	case r.Passed():
		step.State = "passed"
	case r.Next(s) == run.Retake:
		step.State = "pending"
	}
	for _, id := range s.Needs {
		if need := r.Step(id); need != nil && need.Gate == nil {
			step.Unmet = append(step.Unmet, id)
		}
	}
	if a := s.Last(); a != nil {
		step.Snapshot, step.Version = a.Commit, fmt.Sprint(a.Commit, a.Checked != nil, a.Combined != nil, s.Gate != nil)
	}
	return step
}

func agentOf(a *run.Agent, status run.AgentStatus, open bool) Agent {
	latest := a.Turn()
	agent := Agent{
		AgentStatus: status, Key: ExactID(a.ID), Step: ExactID(a.Step), Began: a.Turns[0].Started,
		Started: latest.Started, Ended: latest.Ended, Log: latest.Log.File, Actions: agentActions(a, status.State, open),
	}
	if i := slices.IndexFunc(a.Turns, func(t run.Turn) bool { return t.HandedTo != "" }); i >= 0 {
		agent.HandedFrom = a.Turns[i].Model.Name
	}
	return agent
}

// Evidence is what was approved for a step, and what its latest attempt has earned.
type Evidence struct {
	Terms    plan.Step
	Criteria []string
	SetAside []string
	Attempt  *run.Attempt // nil before the first snapshot
}

// Evidence gives a step's. It is zero for a step that the run does not have.
func (v *View) Evidence(key ExactID) Evidence {
	s := v.run.Step(string(key))
	if s == nil {
		return Evidence{}
	}
	return redacted(v, Evidence{Terms: s.Step, Criteria: v.run.DoneFor(s), SetAside: run.AsidePaths(s.SetAside()), Attempt: s.Last()})
}

// Agent gives one agent of the overview, and whether it has had a turn.
func (v *View) Agent(key ExactID) (Agent, bool) {
	a := v.run.Agent(string(key))
	if a == nil {
		return Agent{}, false
	}
	return redacted(v, agentOf(a, v.run.AgentStatus(a), v.run.IsOpen())), true
}
