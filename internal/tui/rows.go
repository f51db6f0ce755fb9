package tui

import (
	"cmp"
	"slices"

	"belay/internal/run"
)

type rowKind int

const (
	runRow rowKind = iota
	phaseRow
	stepRow
	agentRow
)

// rowKey names a row for as long as the run lasts.
type rowKey struct {
	kind rowKind
	id   string
}

// row is the run, a phase, a step or an agent.
type row struct {
	rowKey
	state  string
	parent rowKey       // the run's row, for one that is in no phase or step
	agents []*run.Agent // that it stands for
}

func (w row) isGroup() bool { return w.kind == phaseRow || w.kind == stepRow }

// needsPerson reports a row that will not move by itself.
func (w row) needsPerson() bool {
	return w.kind != phaseRow && slices.Contains([]string{"waiting", "blocked", "failed", "proposed"}, w.state)
}

// step is the step that the row is, or belongs to; or nil.
func (w row) step(r *run.Run) *run.Step {
	switch {
	case w.kind == stepRow:
		return r.Step(w.id)
	case w.parent.kind == stepRow:
		return r.Step(w.parent.id)
	}
	return nil
}

// buildRows lists the run, the agents that are in no phase or step, and then each phase and step with its agents.
func buildRows(r *run.Run) []row {
	members := map[rowKey][]*run.Agent{}
	groups := []rowKey{{}}
	for _, a := range r.Agents {
		group := rowKey{}
		if a.Step != "" {
			group = rowKey{stepRow, a.Step}
		} else if a.Phase != "" {
			group = rowKey{phaseRow, a.Phase}
		}
		if members[group] == nil && group.kind == phaseRow {
			groups = append(groups, group)
		}
		members[group] = append(members[group], a)
	}
	for _, s := range r.Steps {
		groups = append(groups, rowKey{stepRow, s.ID})
	}
	if len(r.Gates) > 0 && r.Final.Last() != nil {
		groups = append(groups, rowKey{stepRow, run.FinalID})
	}

	rows := make([]row, 0, len(groups)+len(r.Agents))
	for _, key := range groups {
		group := row{rowKey: key, agents: members[key]}
		switch key.kind {
		case runRow:
			group.state, group.agents = string(r.Summary().State), r.Agents
		case stepRow:
			group.state = stepState(r, r.Step(key.id))
		default:
			group.state = countAgents(r, group.agents).state()
		}
		rows = append(rows, group)
		for i, a := range members[key] {
			rows = append(rows, row{rowKey{agentRow, a.ID}, string(r.AgentStatus(a).State), key, members[key][i : i+1]})
		}
	}
	return rows
}

func stepState(r *run.Run, s *run.Step) string {
	switch {
	case s != r.Final:
	case r.Passed():
		return "passed"
	case r.Next(s) == run.Retake:
		return "pending"
	}
	return r.StepStatus(s).State
}

// stateCounts counts agents by state.
type stateCounts map[run.AgentState]int

func countAgents(r *run.Run, agents []*run.Agent) stateCounts {
	t := stateCounts{}
	for _, a := range agents {
		t[r.AgentStatus(a).State]++
	}
	return t
}

// agentStates are in order of precedence: a group has the first state that any of its agents has.
func agentStates() []run.AgentState {
	return []run.AgentState{run.AgentRunning, run.AgentFailed, run.AgentStopped, run.AgentPending, run.AgentDone}
}

func (t stateCounts) state() string {
	var first run.AgentState
	for _, state := range agentStates() {
		if t[state] > 0 {
			first = cmp.Or(first, state)
		}
	}
	return string(first)
}
