package tui

import (
	"strings"

	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/text"
)

type tab int

const (
	promptTab tab = iota
	activityTab
	resultTab
	diffTab
	tabs
)

func (t tab) String() string { return [...]string{"prompt", "activity", "result", "diff"}[t] }

// openingTab is what a person who has just arrived wants to see of a row.
func openingTab(live bool, w row) tab {
	switch {
	case w.state == string(run.StateProposed):
		return promptTab
	case live && !w.needsPerson():
		return activityTab
	}
	return resultTab
}

// detail is the pane about the selected row.
type detail struct {
	tab    tab
	zoomed bool
	page   page
	pager  pager
	shown  detailKey
}

// detailKey identifies what the pager's text was made from. The text is made again when it changes.
type detailKey struct {
	row  rowKey
	name string
	tab  tab
	head journal.Head
	live bool
	made bool
}

// take accepts a page. While a log is being read again, the old page stays until the new one has caught up, to avoid flicker.
func (d *detail) take(p page) {
	if p.complete || p.count > 0 && p.count >= d.page.count {
		d.page, d.shown.made = p, false
	}
}

func (d *detail) update(s subject) {
	now := detailKey{s.row.rowKey, s.row.name, d.tab, s.overview.Head, s.overview.Live, true}
	if now == d.shown {
		return
	}
	if now.row != d.shown.row || now.tab != d.shown.tab {
		d.pager = pager{follow: d.tab == activityTab}
	}
	d.shown = now
	paragraphs := s.describe(d.tab, d.page)
	if d.page.err != nil {
		paragraphs = append(paragraphs[:len(paragraphs):len(paragraphs)], paragraph{style: red, text: d.page.err.Error()})
	}
	d.pager.set(paragraphs)
}

func (d *detail) draw(width, height int) []string {
	lines, above, below := d.pager.draw(width, height-1)
	var names []string
	for t := range tabs {
		if t == d.tab {
			names = append(names, bold.on("["+t.String()+"]"))
		} else {
			names = append(names, faint.on(t.String()))
		}
	}
	title := strings.Join(names, " ")
	if id := d.shown.name; id != "" {
		title += faint.on(" ─ ") + text.Clip(safeLine(id), max(2, width-50))
	}
	return append([]string{rule(title+scrollMarks(above, below), width)}, lines...)
}
