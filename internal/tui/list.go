package tui

import (
	"slices"
	"strings"

	"belay/internal/inspect"
	"belay/internal/run"
)

// list is the rows, and which of them are shown and selected.
type list struct {
	all      []row
	rows     []row // those that are shown; the run's own is always first
	selected rowKey
	at, top  int
	room     int // the height at which it was last drawn
	folded   map[rowKey]bool
	filter   string
}

func (l *list) current() row { return l.rows[l.at] }

func (l *list) rebuild(o inspect.Overview) {
	l.all = buildRows(o)
	l.applyFilter()
}

// matches reports that every word is in the row's name, state, group or model.
func (w row) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	about := w.name + " " + w.state + " " + w.group
	if w.kind == agentRow {
		about += " " + w.agents[0].Model
	}
	about = strings.ToLower(about)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(about, word) })
}

func (l *list) words() []string { return strings.Fields(strings.ToLower(l.filter)) }

// setFilter unfolds everything, and moves to the first match unless the selected row is one.
func (l *list) setFilter(filter string) {
	l.filter = filter
	words := l.words()
	if len(words) > 0 {
		clear(l.folded)
		match := func(w row) bool { return w.kind != runRow && w.matches(words) }
		if !match(l.current()) {
			l.selected = l.all[max(0, slices.IndexFunc(l.all, match))].rowKey
		}
	}
	l.applyFilter()
}

// applyFilter works out which rows are shown. The selected one stays even if it
// stops matching the filter, so that a key never acts on another by surprise.
func (l *list) applyFilter() {
	words := l.words()
	l.rows = make([]row, 0, len(l.all))
	var group row
	listed := false
	for _, w := range l.all {
		if w.kind != agentRow {
			group, listed = w, false
		}
		if w.kind != runRow && w.rowKey != l.selected && !w.matches(words) {
			continue
		}
		if !listed {
			l.rows, listed = append(l.rows, group), true
		}
		if w.kind == agentRow && !l.folded[w.parent] {
			l.rows = append(l.rows, w)
		}
	}
	if at := slices.IndexFunc(l.rows, func(w row) bool { return w.rowKey == l.selected }); at >= 0 {
		l.top += at - l.at // rows that appear above do not move it on the screen
		l.at = at
	} else {
		l.at, l.selected = 0, rowKey{} // a revision has dropped its step
	}
}

// move selects by the key, if it is one that moves.
func (l *list) move(key string) bool {
	by, ok := scrollDistance(key, l.room)
	if ok {
		l.at = max(0, min(l.at+by, len(l.rows)-1))
		l.selected = l.current().rowKey
	}
	return ok
}

// choose selects a row, without scrolling more than it takes to show it.
func (l *list) choose(key rowKey) {
	top := l.top
	l.selected = key
	l.applyFilter()
	l.top = top
}

// fold hides or shows the agents of the selected row's group.
func (l *list) fold(hide bool) {
	w := l.current()
	key := w.rowKey
	if !w.isGroup() {
		key = w.parent
		if key.kind == runRow || !hide {
			return
		}
	}
	l.folded[key] = hide
	l.choose(key)
}

// seek selects the next row that passes a test, hidden or not, going round at the end.
func (l *list) seek(test func(row) bool) bool {
	from := slices.IndexFunc(l.all, func(w row) bool { return w.rowKey == l.current().rowKey })
	for i := range l.all {
		if w := l.all[(from+1+i)%len(l.all)]; test(w) {
			l.filter, l.folded[w.parent] = "", false
			l.choose(w.rowKey)
			return true
		}
	}
	return false
}

// selectInitialRow opens on what waits for a person, or else on what is at work.
func (l *list) selectInitialRow(live bool) {
	if !l.seek(func(w row) bool { return w.kind != agentRow && w.needsPerson() }) && live {
		l.seek(func(w row) bool { return w.kind == agentRow && w.state == string(run.AgentRunning) })
	}
}

// window gives the rows that fit in height lines, with the selected one among them.
func (l *list) window(height int) []row {
	l.room = height
	l.top = max(0, min(max(l.top, l.at-height+1), l.at, len(l.rows)-height))
	return l.rows[l.top:min(l.top+height, len(l.rows))]
}
