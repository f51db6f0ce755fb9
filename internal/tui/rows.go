package tui

import (
	"cmp"
	"slices"

	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/view"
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
	id   inspect.ExactID
}

// row is the run, a phase, a step or an agent.
type row struct {
	rowKey
	name, group string // its own and its parent's, to show
	state       string
	parent      rowKey          // the run's row, for one that is in no phase or step
	agents      []inspect.Agent // that it stands for
	step        *inspect.Step   // that it is, or belongs to; or nil
}

func (w row) isGroup() bool { return w.kind == phaseRow || w.kind == stepRow }

// needsPerson reports a row that will not move by itself.
func (w row) needsPerson() bool {
	return w.kind != phaseRow && slices.Contains([]string{"waiting", "blocked", "failed", "proposed"}, w.state)
}

// buildRows lists the run, the agents that are in no phase or step, and then each phase and step with its agents.
func buildRows(o inspect.Overview) []row {
	members := map[rowKey][]int{} // indexes of agents
	groups := []row{{state: string(o.State), agents: o.Agents}}
	for i, a := range o.Agents {
		group := rowKey{}
		if a.Step != "" {
			group = rowKey{stepRow, a.Step}
		} else if a.Phase != "" {
			group = rowKey{phaseRow, inspect.ExactID(a.Phase)}
		}
		if members[group] == nil && group.kind == phaseRow {
			groups = append(groups, row{rowKey: group, name: a.Phase})
		}
		members[group] = append(members[group], i)
	}
	for i, s := range o.Steps {
		groups = append(groups, row{rowKey: rowKey{stepRow, s.Key}, name: s.ID, state: view.StepState(o.State, s.State), step: &o.Steps[i]})
	}

	rows := make([]row, 0, len(groups)+len(o.Agents))
	for _, group := range groups {
		indexes := members[group.rowKey]
		if group.isGroup() {
			group.agents = make([]inspect.Agent, len(indexes))
			for at, i := range indexes {
				group.agents[at] = o.Agents[i]
			}
		}
		if group.kind == phaseRow {
			group.state = countAgents(group.agents).state()
		}
		rows = append(rows, group)
		for _, i := range indexes {
			a := &o.Agents[i]
			rows = append(rows, row{
				rowKey: rowKey{agentRow, a.Key}, name: a.ID, group: group.name, state: string(a.State),
				parent: group.rowKey, agents: o.Agents[i : i+1], step: group.step,
			})
		}
	}
	return rows
}

// stateCounts counts agents by state.
type stateCounts map[run.AgentState]int

func countAgents(agents []inspect.Agent) stateCounts {
	t := stateCounts{}
	for i := range agents {
		t[agents[i].State]++
	}
	return t
}

// agentStates are in order of precedence: a group has the first state that any of its agents has.
func agentStates() []run.AgentState {
	return []run.AgentState{run.AgentRunning, run.AgentFailed, run.AgentStopped, run.AgentPending, run.AgentDone}
}

func (c stateCounts) state() string {
	var first run.AgentState
	for _, state := range agentStates() {
		if c[state] > 0 {
			first = cmp.Or(first, state)
		}
	}
	return string(first)
}
