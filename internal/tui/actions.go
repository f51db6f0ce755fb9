package tui

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/text"
)

// action is a key that changes something. It applies where the run's view offers it.
type action struct {
	key, name, help string
	whyNot          string // why it does not apply
	applies         func(inspect.Overview, row) bool
	start           func(*model, row)
}

func actions() []action {
	const notLive = "No process drives the run."
	return []action{
		{"a", "approve", "approve the plan, or the step that waits for a person", "Nothing here waits for approval. Press n to find what does.",
			func(o inspect.Overview, w row) bool {
				return o.Actions.Has(inspect.Approve) || onStep(inspect.Approve)(o, w)
			}, (*model).approve},
		{"d", "reject", "reject the step that waits, with a note for its worker", "No step here waits for a person.", onStep(inspect.Reject), (*model).reject},
		{"A", "answer", "answer the question of the planner, or of the step's worker", "Nothing here has asked a question. Press n to find what has.", answerable, (*model).reply},
		{"+", "grant", "grant the paths or network that the step's worker needs", "No step here needs a grant.", onStep(inspect.Grant), (*model).grant},
		{"f", "finalize", "finalize a run that has passed, and sign its receipt", "Only a run that has passed can be finalized.", onRun(inspect.Finalize), (*model).finalize},
		{"p", "pause", "pause the run at its next safe point", notLive, onRun(inspect.Pause), (*model).pause},
		{"r", "resume", "resume the run, in a process that outlives the dashboard", "The run is not paused.", onRun(inspect.Resume), (*model).resume},
		{"x", "stop", "stop the selected agent", "Select an agent that is running; X stops the whole run.",
			func(_ inspect.Overview, w row) bool { return stoppable(w) != nil }, (*model).stopAgent},
		{"t", "retry", "retry the selected agent or step, or all that failed", "There is nothing to retry here.", onRow(inspect.Retry), (*model).retry},
		{"X", "stop run", "stop the whole run now; it can be resumed", notLive, onRun(inspect.Stop), (*model).stopRun},
		{"s", "save", "save the workflow in this checkout", "Only a workflow can be saved.", onRun(inspect.Save), (*model).save},
	}
}

func (m *model) act(key string) {
	for _, a := range actions() {
		switch w := m.list.current(); {
		case a.key != key || m.busy != "":
		case a.applies(m.overview, w):
			a.start(m, w)
		default:
			m.message = faintText("%s", a.whyNot)
		}
	}
}

// onRun tests for an action on the run, whichever row is selected.
func onRun(a inspect.Action) func(inspect.Overview, row) bool {
	return func(o inspect.Overview, _ row) bool { return o.Actions.Has(a) }
}

// onStep tests for an action on the selected row's step.
func onStep(a inspect.Action) func(inspect.Overview, row) bool {
	return func(_ inspect.Overview, w row) bool { return w.step != nil && w.step.Actions.Has(a) }
}

// onRow tests for an action on the selected row's step or, if it has none, on the row itself.
func onRow(a inspect.Action) func(inspect.Overview, row) bool {
	return func(o inspect.Overview, w row) bool {
		switch {
		case w.step != nil:
			return w.step.Actions.Has(a)
		case w.kind == agentRow:
			return w.agents[0].Actions.Has(a)
		}
		return w.kind == runRow && o.Actions.Has(a)
	}
}

// stoppable is the agent of an agent's or a step's row that can be stopped, or nil.
func stoppable(w row) *inspect.Agent {
	if w.kind == agentRow || w.kind == stepRow {
		for i := range w.agents {
			if w.agents[i].Actions.Has(inspect.Stop) {
				return &w.agents[i]
			}
		}
	}
	return nil
}

// detached is an order that leaves the work to another process.
func detached() engine.Order { return engine.Order{Detach: true} }

func (m *model) approve(w row) {
	if !m.overview.Actions.Has(inspect.Approve) {
		m.answer(*w.step, true, "")
		return
	}
	m.perform("Approving", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		_, err := e.Approve(ctx, id)
		return "The plan is approved. Press r to start.", err
	})
}

func (m *model) reject(w row) {
	step := *w.step
	m.dialog = newInputDialog(fmt.Sprintf("Reject step %q. What should change?", step.ID), "", func(note string) { m.answer(step, false, note) })
}

func (m *model) answer(step inspect.Step, approve bool, note string) {
	m.perform("Recording your answer", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		r, err := e.Answer(ctx, id, string(step.Key), approve, note)
		done := fmt.Sprintf("Step %q is rejected.", step.ID)
		if approve {
			done = fmt.Sprintf("Step %q is approved.", step.ID)
		}
		return recorded(done, r, err)
	})
}

func (m *model) finalize(row) {
	m.perform("Finalizing", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		_, err := e.Finalize(ctx, id, engine.Finalizing{})
		return "The run is finalized.", err
	})
}

func (m *model) pause(row) {
	m.perform("Pausing", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		_, err := e.Pause(ctx, id)
		return "", err
	})
}

func (m *model) resume(row) {
	m.perform("Resuming", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		_, err := e.Resume(ctx, id, detached())
		return "", err
	})
}

func (m *model) stopRun(row) { m.stop("the whole run", "") }

func (m *model) stopAgent(w row) {
	a := stoppable(w)
	m.stop(fmt.Sprintf("agent %q", a.ID), string(a.Key))
}

// stop asks first, since the turns that it cuts short have been paid for.
func (m *model) stop(what, agent string) {
	m.dialog = &dialog{title: "Stop " + what + " now?", answer: func(yes bool) {
		if yes {
			m.perform("Stopping", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
				_, err := e.Stop(ctx, id, agent)
				return "", err
			})
		}
	}}
}

func (m *model) retry(w row) {
	var what engine.Retry
	name := "all that is blocked or failed"
	if s := w.step; s != nil {
		what.Step, name = string(s.Key), fmt.Sprintf("step %q", s.ID)
	} else if w.kind == agentRow {
		what.Agent, name = string(w.id), fmt.Sprintf("agent %q", w.name)
	}
	m.dialog = newInputDialog("Retry "+name+". Add a note, if you like:", "", func(note string) {
		what.Note = note
		m.perform("Retrying", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
			_, err := e.Retry(ctx, id, what, detached())
			return "", err
		})
	})
}

func (m *model) save(row) {
	suggested := text.Slug(m.overview.Workflow, 64)
	m.dialog = newInputDialog("Save the workflow under the name:", suggested, func(name string) {
		m.perform("Saving", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
			paths, err := e.SaveWorkflow(ctx, id, strings.TrimSpace(name))
			return "Saved " + strings.Join(paths, " and ") + ".", err
		})
	})
}
