package tui

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/text"
)

// action is a key that changes something. applies only decides whether to offer
// it: the engine decides whether it may be done.
type action struct {
	key, name, help string
	whyNot          string // why it does not apply
	applies         func(*run.Run, row) bool
	start           func(*model, row)
}

func actions() []action {
	live := func(r *run.Run, _ row) bool { return r.Live }
	const notLive = "No process drives the run."
	return []action{
		{"a", "approve", "approve the plan, or the step that waits for a person", "Nothing here waits for approval. Press n to find what does.",
			func(r *run.Run, w row) bool { return proposed(r) || waiting(r, w) != nil }, (*model).approve},
		{"d", "reject", "reject the step that waits, with a note for its worker", "No step here waits for a person.",
			func(r *run.Run, w row) bool { return waiting(r, w) != nil }, (*model).reject},
		{"f", "finalize", "finalize a run that has passed, and sign its receipt", "Only a run that has passed can be finalized.",
			func(r *run.Run, _ row) bool { return r.Summary().State == run.StatePassed }, (*model).finalize},
		{"p", "pause", "pause the run at its next safe point", notLive, live, (*model).pause},
		{"r", "resume", "resume the run, in a process that outlives the dashboard", "The run is not paused.", resumable, (*model).resume},
		{"x", "stop", "stop the selected agent", "Select an agent that is running; X stops the whole run.",
			func(r *run.Run, w row) bool { return running(r, w) != nil }, (*model).stopAgent},
		{"t", "retry", "retry the selected agent or step, or all that failed", "There is nothing to retry here.", retriable, (*model).retry},
		{"X", "stop run", "stop the whole run now; it can be resumed", notLive, live, (*model).stopRun},
		{"s", "save", "save the workflow in this checkout", "Only a workflow can be saved.",
			func(r *run.Run, _ row) bool { return r.Contract.Workflow != nil }, (*model).save},
	}
}

func (m *model) act(key string) {
	for _, a := range actions() {
		switch w := m.list.current(); {
		case a.key != key || m.busy != "":
		case a.applies(m.r, w):
			a.start(m, w)
		default:
			m.message = faintText("%s", a.whyNot)
		}
	}
}

func proposed(r *run.Run) bool { return r.Summary().State == run.StateProposed }

func resumable(r *run.Run, _ row) bool {
	state := r.Summary().State
	return state == run.StateProposed || state == run.StatePaused || state == run.StateBlocked
}

// waiting is the row's step, if that waits for a person's decision.
func waiting(r *run.Run, w row) *run.Step {
	if s := w.step(r); s != nil && r.Cancelled == nil && r.Next(s) == run.Wait {
		return s
	}
	return nil
}

// running is the agent that a row, or a step's row, has at work.
func running(r *run.Run, w row) *run.Agent {
	if w.kind == agentRow || w.kind == stepRow {
		for _, a := range w.agents {
			if r.AgentStatus(a).State == run.AgentRunning {
				return a
			}
		}
	}
	return nil
}

func retriable(r *run.Run, w row) bool {
	s := w.step(r)
	switch {
	case r.Cancelled != nil || r.Finalized != nil && r.LastSigned != nil:
		return false
	case s != nil:
		return r.Next(s) == run.Block || r.Next(s) == run.Work && len(w.agents) > 0 && running(r, w) == nil
	case w.kind == agentRow:
		return w.agents[0].Key != ""
	}
	return w.kind == runRow && (w.state == string(run.StateBlocked) || countAgents(r, w.agents)[run.AgentFailed] > 0)
}

// detached leaves the work to another process.
func detached() engine.Order { return engine.Order{Detach: true} }

func (m *model) approve(w row) {
	if s := waiting(m.r, w); s != nil && !proposed(m.r) {
		m.answer(s.ID, true, "")
		return
	}
	m.perform("Approving", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		_, err := e.Approve(ctx, id)
		return "The plan is approved. Press r to start.", err
	})
}

func (m *model) reject(w row) {
	step := waiting(m.r, w).ID
	m.dialog = newInputDialog(fmt.Sprintf("Reject step %q. What should change?", step), "", func(note string) { m.answer(step, false, note) })
}

func (m *model) answer(step string, approve bool, note string) {
	m.perform("Recording your answer", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
		r, err := e.Answer(ctx, id, step, approve, note)
		done := fmt.Sprintf("Step %q is rejected.", step)
		if approve {
			done = fmt.Sprintf("Step %q is approved.", step)
		}
		if err == nil && !r.Live {
			done += " Press r to go on."
		}
		return done, err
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
	id := running(m.r, w).ID
	m.stop(fmt.Sprintf("agent %q", id), id)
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
	if s := w.step(m.r); s != nil {
		what.Step, name = s.ID, fmt.Sprintf("step %q", s.ID)
	} else if w.kind == agentRow {
		what.Agent, name = w.id, fmt.Sprintf("agent %q", w.id)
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
	suggested := text.Slug(m.r.Contract.Workflow.Name, 64)
	m.dialog = newInputDialog("Save the workflow under the name:", suggested, func(name string) {
		m.perform("Saving", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
			paths, err := e.SaveWorkflow(ctx, id, strings.TrimSpace(name))
			return "Saved " + strings.Join(paths, " and ") + ".", err
		})
	})
}
