package tui

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
)

// How often the journal is read.
const (
	pollLive = 250 * time.Millisecond
	pollIdle = time.Second
)

// tickMsg says that it is time to read the journal.
type tickMsg time.Time

// model is the dashboard's state. Only Update and View touch it.
type model struct {
	e        *engine.Engine
	r        *run.Run // for the engine and the plan; all else is read through view
	view     *inspect.View
	overview inspect.Overview
	now      time.Time
	err      error // why it quit

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	inbox   chan tea.Msg // from workers

	width, height int
	list          list
	detail        detail
	logReader     logReader
	dialog        *dialog
	busy          string      // the action under way
	message       []paragraph // how the last one ended, until the next key
	frame         string      // "" once it must be drawn again
}

func newModel(ctx context.Context, e *engine.Engine, r *run.Run) *model {
	m := &model{e: e, r: r, view: e.View(r), now: time.Now(), width: 80, height: 24, inbox: make(chan tea.Msg)}
	m.ctx, m.cancel = context.WithCancel(ctx)
	m.logReader = logReader{e: e, r: run.New(r.ID), pageGrew: make(chan struct{}, 1)}
	m.list.folded = map[rowKey]bool{}
	m.rebuild()
	m.list.selectInitialRow(m.overview.Live)
	m.detail.tab = openingTab(m.overview.Live, m.list.current())
	m.show()
	return m
}

// close ends the reading of logs, and any action under way.
func (m *model) close() {
	m.cancel()
	m.workers.Wait()
}

func (m *model) Init() tea.Cmd { return tea.Batch(m.tick(), m.listen) }

func (m *model) tick() tea.Cmd {
	every := pollIdle
	if m.overview.Live {
		every = pollLive
	}
	return tea.Tick(every, func(t time.Time) tea.Msg { return tickMsg(t) })
}

// listen waits for a message from a background goroutine.
func (m *model) listen() tea.Msg {
	select {
	case msg := <-m.inbox:
		return msg
	case <-m.logReader.pageGrew:
		time.Sleep(15 * time.Millisecond) // a long log arrives in a few frames, not one for each entry
		return pageGrewMsg{}
	case <-m.ctx.Done():
		return nil
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tickMsg:
		cmd = m.tick()
		wasLive := m.overview.Live
		if !m.poll(time.Time(msg)) {
			return m, cmd
		}
		if wasLive && !m.overview.Live && engine.Alerts(m.r) {
			cmd = tea.Batch(cmd, tea.Raw("\a"))
		}
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.dialog != nil {
			m.dialog.paste(msg.Content)
		}
	case pageGrewMsg:
		m.detail.take(m.logReader.page())
		cmd = m.listen
	case askMsg:
		m.dialog, cmd = msg.dialog, m.listen
	case doneMsg:
		m.finish(msg)
		m.poll(time.Now())
		cmd = m.listen
	default:
		return m, nil
	}
	if m.err != nil {
		return m, tea.Quit
	}
	m.show()
	m.frame = ""
	return m, cmd
}

// poll reads the journal, and reports whether the screen is out of date.
func (m *model) poll(now time.Time) bool {
	head, live, second := m.r.Head(), m.r.Live, m.now.Unix()
	m.now = now
	m.err = m.e.Refresh(m.r)
	if m.err == nil && m.r.Head() == head && m.r.Live == live {
		return live && now.Unix() != second
	}
	m.rebuild()
	return true
}

// rebuild makes the overview and the rows anew.
func (m *model) rebuild() {
	m.overview = m.view.Overview()
	m.list.rebuild(m.overview)
}

// show points the detail pane, and the reading of logs, at the selected row.
func (m *model) show() {
	selected := m.list.current()
	want := readRequestFor(m.overview, selected, m.detail.tab)
	if want != m.logReader.readRequest {
		if want.source != m.logReader.readRequest.source {
			m.detail.page = page{}
		}
		m.logReader.start(m.ctx, &m.workers, want)
	}
	m.detail.update(m.subject(selected))
}

func (m *model) View() tea.View {
	if m.frame == "" {
		m.frame = m.draw()
	}
	v := tea.NewView(m.frame)
	v.AltScreen = true
	return v
}
