package view

import (
	"encoding/json"
	"io"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/text"
)

const (
	redrawEvery      = 200 * time.Millisecond
	heartbeatEvery   = 30 * time.Second // a piped view says this often that it is alive
	warnAfterSilence = 5 * time.Minute
)

// Live shows a run as it is driven: a line for each event and, on a
// terminal, a footer with what is going on now. Set its fields before use.
type Live struct {
	Out     io.Writer
	Style   Style
	Width   func() int // nil unless Out is a terminal
	JSON    bool
	Quiet   bool
	Verbose bool
	View    func(*run.Run) *inspect.View // may be nil, outside a repository

	mu          sync.Mutex
	run         *run.Run      // of the last event
	view        *inspect.View // of that run
	shown       string        // the digest of the plan that was last printed
	seen        int64         // the last event
	column      int
	started     time.Time
	lastPrinted time.Time
	footer      footer
	stop        chan struct{}
}

// Observe takes the engine's updates.
func (l *Live) Observe(u engine.Update) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if u.Event != nil {
		l.seen = u.Event.Seq
		u.Event = new(l.viewOf(u.Run).Redact(*u.Event))
	} else if l.view != nil {
		u.Agent = l.view.Text(u.Agent)
		u.Activity.Text = l.view.Text(u.Activity.Text)
	}
	switch {
	case l.JSON && u.Event != nil:
		_ = json.NewEncoder(l.Out).Encode(Event(u.Run.ID, *u.Event)) // the run goes on if nobody listens
	case l.JSON || l.Quiet:
	case u.Event != nil:
		l.event(u.Run, *u.Event)
	default:
		l.activity(u.Agent, u.Activity)
	}
	if u.Event != nil && l.Width != nil && !l.JSON {
		if _, stopped := u.Event.Body.(*run.Stopped); stopped && engine.Alerts(u.Run) {
			_, _ = io.WriteString(l.Out, "\a") // the run goes on if nobody listens
		}
	}
}

func (l *Live) viewOf(r *run.Run) *inspect.View {
	switch {
	case r == l.run:
	case l.View == nil:
		l.run, l.view = r, inspect.ViewOf(r)
	default:
		l.run, l.view = r, l.View(r)
	}
	return l.view
}

// Seen is the number of the last event that was observed, or 0.
func (l *Live) Seen() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seen
}

// MarkPlanShown notes that a run's plan is being shown, and reports whether that is for the first time.
func (l *Live) MarkPlanShown(r *run.Run) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.markPlanShown(r)
}

func (l *Live) markPlanShown(r *run.Run) bool {
	first := l.shown != r.Digest
	l.shown = r.Digest
	return first
}

func (l *Live) event(r *run.Run, e run.Event) {
	l.column = whoWidth(r)
	l.footer.event(r, e)
	switch e.Body.(type) {
	case *run.Created, *run.Revised, *run.Approved:
		if !r.Contract.Unplanned() && l.markPlanShown(r) {
			l.print(Plan(r, l.Style) + "\n")
		}
		if e.Kind != "approved" {
			return
		}
	case *run.Started:
		if l.stop == nil {
			l.stop, l.lastPrinted = make(chan struct{}), time.Now()
			go l.tick(l.stop)
		}
	case *run.Stopped:
		l.close()
	}
	l.printDescription(Describe(e))
}

func (l *Live) activity(who string, a agent.Activity) {
	if a.Kind == agent.Output {
		l.footer.activity(who, "")
		return
	}
	line := Activity(a.Kind, a.Text, a.Paths)
	l.footer.activity(who, line)
	if a.Kind == agent.SettingUp || a.Kind == agent.Checking {
		l.footer.running(who, line)
	}
	d := Description{who, line, Minor}
	if a.Kind == agent.Notice {
		d.Tone = Warn
	} else if a.Kind == agent.SettingUp || l.Width == nil && !l.footer.isWorkflow && (a.Kind == agent.Command || a.Kind == agent.Edit) {
		d.Tone = Plain
	}
	l.printDescription(d)
}

func (l *Live) printDescription(d Description) {
	if l.started.IsZero() {
		l.started = time.Now()
	}
	if d.Text != "" && (d.Tone != Minor || l.Verbose) {
		l.print(d.Row(clock(time.Since(l.started)), l.column, l.Style))
	}
}

// print writes above the footer.
func (l *Live) print(lines string) {
	l.lastPrinted = time.Now()
	l.draw(lines)
}

func (l *Live) draw(above string) {
	out := l.footer.erase() + above
	if l.Width != nil && l.stop != nil {
		out += l.footer.render(time.Since(l.started), l.Width(), l.Style)
	}
	_, _ = io.WriteString(l.Out, out) // the run goes on if nobody listens
}

func (l *Live) tick(stop <-chan struct{}) {
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			l.heartbeat(time.Now())
		}
	}
}

// heartbeat shows that belay is alive, and warns of agents that seem not to be.
func (l *Live) heartbeat(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, who := range l.footer.newlySilent(now) {
		l.printDescription(Description{who, "has been silent for " + text.Duration(warnAfterSilence) + "; its turn starts again once idle_timeout has passed", Warn})
	}
	if l.Width != nil {
		l.draw("")
	} else if now.Sub(l.lastPrinted) >= heartbeatEvery {
		l.printDescription(Description{"", "still going: " + l.footer.summary(), Plain})
	}
}

// Close removes the footer.
func (l *Live) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.close()
}

func (l *Live) close() {
	if l.stop != nil {
		close(l.stop)
		l.stop = nil
		l.draw("")
	}
}
