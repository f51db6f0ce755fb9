package tui

import (
	"context"
	"slices"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
)

// answerable tests for a question of the planner's, or of the selected step's worker.
func answerable(o inspect.Overview, w row) bool {
	return o.Actions.Has(inspect.Answer) || onStep(inspect.Answer)(o, w)
}

// reply takes the answer to an agent's question, which stays on the screen meanwhile.
func (m *model) reply(w row) {
	typed := engine.TypedReply{Step: run.PlannerID, By: run.ByDashboard}
	if !m.overview.Actions.Has(inspect.Answer) {
		typed.Step = string(w.step.Key)
	}
	typed.Question = *m.view.Question(typed.Step)
	m.askAbout(typed.Question, "Your answer:", func(answer string) {
		typed.Text = answer
		m.perform("Recording your answer", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
			r, err := e.ReplyTyped(ctx, id, typed)
			return recorded("Your answer is recorded.", r, err)
		})
	})
}

// grant approves what a worker needs. The engine asks once more, since that changes the plan.
func (m *model) grant(w row) {
	step := string(w.step.Key)
	m.askAbout(*w.step.Question, "Grant what it needs. Add an answer, if you like:", func(answer string) {
		m.perform("Recording the grant", func(ctx context.Context, e *engine.Engine, id string) (string, error) {
			r, err := e.Reply(ctx, id, step, answer, true)
			return recorded("It is granted.", r, err)
		})
	})
}

func (m *model) askAbout(q run.Question, title string, submit func(string)) {
	m.dialog = newInputDialog(title, "", submit)
	m.dialog.body.paragraphs = describeQuestion(q)
}

func describeQuestion(q run.Question) []paragraph {
	return slices.Concat(field("Asks", yellow, q.Text), field("Needs", yellow, q.Needs()))
}

// recorded ends an action that only journals a decision.
func recorded(done string, r *run.Run, err error) (string, error) {
	if err == nil && !r.Live {
		done += " Press r to go on."
	}
	return done, err
}
