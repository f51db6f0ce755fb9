package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/internal/agent"
	"belay/internal/engine"
	"belay/internal/inspect"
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

// source is a row's logs, or its diff. The zero source needs no reading.
type source struct {
	agent, step string
	diff        bool
}

// readRequest is a source, and a stamp that changes whenever the source must be read again from its start.
type readRequest struct {
	source
	follow bool
	stamp  string
}

func readRequestFor(o inspect.Overview, w row, t tab) readRequest {
	s := w.step
	switch {
	case t == diffTab && w.kind == runRow && o.Gated > 0:
		return readRequest{source: source{diff: true}, stamp: string(o.Tip)}
	case t == diffTab && s != nil && s.Snapshot != "":
		return readRequest{source: source{step: string(s.Key), diff: true}, stamp: string(s.Snapshot) + string(s.Commit)}
	case w.kind != agentRow && w.kind != stepRow:
		return readRequest{}
	}
	want := readRequest{source: source{agent: string(w.id)}}
	if w.kind == stepRow {
		want.source = source{step: string(w.id)}
	}
	for _, a := range w.agents {
		want.follow = want.follow || o.Live && a.Ended.IsZero()
		want.stamp += a.Log
	}
	if s != nil {
		want.stamp += s.Version
	}
	return want
}

// page is what has been read of a source.
type page struct {
	prompts  []string
	entries  []paragraph
	answer   string // the last message
	diff     string
	count    int // entries so far, kept or not
	complete bool
	err      error
}

// pageGrewMsg says that the page has more.
type pageGrewMsg struct{}

// logReader serves one request at a time in the background. It reads each byte of a growing log once.
type logReader struct {
	e           *engine.Engine
	pageGrew    chan struct{}
	readRequest readRequest
	stop        context.CancelFunc

	busy sync.Mutex // held while reading
	r    *run.Run   // a copy of its own, since following a log refreshes the run

	mu      sync.Mutex
	current *page
}

func (d *logReader) start(ctx context.Context, workers *sync.WaitGroup, t readRequest) {
	if d.stop != nil {
		d.stop()
	}
	ctx, d.stop = context.WithCancel(ctx)
	p := &page{}
	d.readRequest, d.current = t, p
	if t.source == (source{}) {
		return
	}
	workers.Go(func() {
		err := d.read(ctx, t, p)
		d.change(func() { p.complete, p.err = true, err })
	})
}

func (d *logReader) read(ctx context.Context, t readRequest, p *page) error {
	d.busy.Lock()
	defer d.busy.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.e.Refresh(d.r); err != nil {
		return err
	}
	if !t.diff {
		return d.e.Inspect().Logs(ctx, d.r, inspect.LogQuery{Agent: t.agent, Step: t.step, Follow: t.follow}, func(l inspect.LogLine) error {
			d.change(func() { p.add(l.LogEntry) })
			return ctx.Err()
		})
	}
	change, err := d.e.Inspect().Change(ctx, d.r, inspect.DiffQuery{Step: t.step})
	if err != nil {
		return err
	}
	var patch prefixBuffer
	err = d.e.Inspect().Diff(ctx, change, false, &patch)
	d.change(func() { p.diff = string(patch) })
	return err
}

func (d *logReader) change(edit func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit()
	select {
	case d.pageGrew <- struct{}{}:
	default:
	}
}

// page gives what has been read for the current request. Its lists are only ever appended to, so the copy may share them.
func (d *logReader) page() page {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil {
		return page{}
	}
	return *d.current
}

// prefixBuffer keeps the first maxDiff bytes that are written to it.
type prefixBuffer []byte

func (b *prefixBuffer) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), maxDiff-len(*b))]...)
	return len(data), nil
}

func (p *page) add(e run.LogEntry) {
	entry := paragraph{lead: timeLabel(e.Time), text: excerpt(e.Text, 20)}
	switch e.Kind {
	case agent.Prompted:
		p.prompts, p.answer = append(p.prompts[max(0, len(p.prompts)-maxPrompts+1):], e.Text), ""
		entry.style, entry.text = faint, "prompt: "+text.Clip(safeLine(e.Text), 60)
	case agent.Message:
		p.answer = e.Text
	case agent.Command:
		entry.style, entry.text = bold, "$ "+entry.text
	case agent.Output:
		entry = paragraph{style: faint, lead: strings.Repeat(" ", len(entry.lead)), text: excerpt(e.Text, 6)}
	case agent.Edit:
		entry.style, entry.text = green, view.Activity(e.Kind, e.Text, e.Paths)
	case agent.Errored:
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
