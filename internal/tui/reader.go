package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// What is kept of a log or a diff. `belay logs` and `belay diff` have the rest.
const (
	maxEntries = 500
	maxPrompts = 8
	maxDiff    = 1 << 20
)

// subject is a row's logs, or its diff. The zero subject needs no reading.
type subject struct {
	agent, step string
	diff        bool
}

// topic is a subject at some stage. When it changes, the subject is read again.
type topic struct {
	subject
	follow bool
	stamp  string
}

func topicOf(r *run.Run, w row, t tab) topic {
	s := w.step(r)
	switch {
	case t == diffTab && w.kind == runRow && len(r.Gates) > 0:
		return topic{subject: subject{diff: true}, stamp: r.Tip()}
	case t == diffTab && s != nil && s.Last() != nil:
		return topic{subject: subject{step: s.ID, diff: true}, stamp: fmt.Sprint(s.Last().Commit, s.Gate != nil)}
	case w.kind != agentRow && w.kind != stepRow:
		return topic{}
	}
	want := topic{subject: subject{agent: w.id}}
	if w.kind == stepRow {
		want.subject = subject{step: w.id}
	}
	for _, a := range w.agents {
		want.follow = want.follow || r.Live && a.Turn().Outcome == ""
		want.stamp += a.Turn().Log.File
	}
	if s != nil && s.Last() != nil {
		want.stamp += fmt.Sprint(s.Last().Checked != nil, s.Last().Combined != nil)
	}
	return want
}

// page is what has been read of a subject.
type page struct {
	prompts  []string
	entries  []para
	answer   string // the last message
	diff     string
	count    int // entries so far, kept or not
	complete bool
	err      error
}

// grownMsg says that the page has more.
type grownMsg struct{}

// reader reads one topic at a time in the background, each byte of a growing log once.
type reader struct {
	e     *engine.Engine
	grown chan struct{}
	topic topic
	stop  context.CancelFunc

	busy sync.Mutex // held while reading
	r    *run.Run   // a copy of its own, since following a log refreshes the run

	mu      sync.Mutex
	current *page
}

func (d *reader) start(ctx context.Context, workers *sync.WaitGroup, t topic) {
	if d.stop != nil {
		d.stop()
	}
	ctx, d.stop = context.WithCancel(ctx)
	p := &page{}
	d.topic, d.current = t, p
	if t.subject == (subject{}) {
		return
	}
	workers.Go(func() {
		err := d.read(ctx, t, p)
		d.change(func() { p.complete, p.err = true, err })
	})
}

func (d *reader) read(ctx context.Context, t topic, p *page) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.e.Refresh(d.r); err != nil {
		return err
	}
	if !t.diff {
		return d.e.Logs(ctx, d.r, engine.LogQuery{Agent: t.agent, Step: t.step, Follow: t.follow}, func(l engine.LogLine) error {
			d.change(func() { p.add(l.LogEntry) })
			return ctx.Err()
		})
	}
	change, err := d.e.Change(ctx, d.r, engine.DiffQuery{Step: t.step})
	if err != nil {
		return err
	}
	var patch head
	err = d.e.Diff(ctx, change, false, &patch)
	d.change(func() { p.diff = string(patch) })
	return err
}

func (d *reader) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
	select {
	case d.grown <- struct{}{}:
	default:
	}
}

// page gives the current topic's, as far as it has been read. Its lists are only ever appended to.
func (d *reader) page() page {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil {
		return page{}
	}
	return *d.current
}

// head keeps the first maxDiff bytes that are written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxDiff-len(*h))]...)
	return len(data), nil
}

func (p *page) add(e engine.LogEntry) {
	entry := para{lead: stamp(e.Time), text: excerpt(e.Text, 20)}
	switch e.Kind {
	case engine.Prompted:
		p.prompts, p.answer = append(p.prompts[max(0, len(p.prompts)-maxPrompts+1):], e.Text), ""
		entry.style, entry.text = faint, "prompt: "+text.Clip(line(e.Text), 60)
	case agent.Message:
		p.answer = e.Text
	case agent.Command:
		entry.style, entry.text = bold, "$ "+entry.text
	case agent.Output:
		entry = para{style: faint, lead: strings.Repeat(" ", len(entry.lead)), text: excerpt(e.Text, 6)}
	case agent.Edit:
		entry.style, entry.text = green, view.Activity(e.Kind, e.Text, e.Paths)
	case engine.Errored:
		entry.style = red
	case agent.Notice:
		entry.style = yellow
	default:
		entry.style, entry.text = cyan, view.Activity(e.Kind, e.Text, e.Paths)
	}
	if strings.TrimSpace(entry.text) != "" {
		p.count++
		p.entries = append(p.entries[max(0, len(p.entries)-maxEntries+1):], entry)
	}
}

// excerpt keeps about most lines from the two ends of a text, and says how many it left out.
func excerpt(s string, most int) string {
	lines := strings.Split(strings.TrimRight(s, "\n"), "\n")
	if cut := len(lines) - most; cut > 1 {
		lines = slices.Concat(lines[:most/2], []string{fmt.Sprintf("[%d lines left out]", cut)}, lines[most/2+cut:])
	}
	for i, l := range lines {
		lines[i] = text.Clip(l, 100*most)
	}
	return strings.Clone(strings.Join(lines, "\n"))
}
