package tui

import (
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"belay/internal/consent"
	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

// askMsg carries the engine's question to the screen.
type askMsg struct{ dialog *dialog }

// doneMsg ends an action.
type doneMsg struct {
	said string
	err  error
}

// errDeclined ends an action that the user said no to.
var errDeclined = errors.New("declined")

// perform does an action in the background, on an engine of its own. That one
// has today's settings and no --yes, and whatever it starts ends with the action.
func (m *model) perform(doing string, do func(ctx context.Context, e *engine.Engine, id string) (said string, err error)) {
	m.busy = doing
	id := m.r.ID
	m.workers.Go(func() {
		e, err := engine.Open(m.ctx, m.e.Repo.Root)
		if err != nil {
			m.post(doneMsg{err: err})
			return
		}
		defer e.Close()
		e.Ask = m.ask
		var complaint strings.Builder
		e.NotifyOfStops(&complaint)
		said, err := do(m.ctx, e, id)
		m.post(doneMsg{strings.TrimSpace(said + " " + complaint.String()), err})
	})
}

func (m *model) post(msg tea.Msg) {
	select {
	case m.inbox <- msg:
	case <-m.ctx.Done():
	}
}

// ask is the engine's Asker. It runs in the action's goroutine.
func (m *model) ask(ctx context.Context, q consent.Question) (string, error) {
	agreed := make(chan bool, 1)
	d := &dialog{title: q.Text, answer: func(yes bool) { agreed <- yes }}
	if q.Plan != nil {
		d.body.paragraphs = []paragraph{fromView(view.Plan, q.Plan)}
	}
	for _, detail := range q.Details {
		d.body.paragraphs = append(d.body.paragraphs, paragraph{lead: "• ", text: detail})
	}
	m.post(askMsg{d})
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case yes := <-agreed:
		if !yes {
			return "", errDeclined
		}
		return run.ByDashboard, nil
	}
}

func (m *model) finish(done doneMsg) {
	m.busy, m.message = "", nil
	switch {
	case errors.Is(done.err, errDeclined):
		m.message = faintText("You said no, so that was not done.")
	case done.err != nil:
		m.dialog = &dialog{title: "that did not work", body: pager{paragraphs: []paragraph{{style: red, text: done.err.Error()}}}}
	case done.said != "":
		m.message = []paragraph{{style: green, text: done.said}}
	}
}
