package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
	"belay/internal/view"
)

// para is a paragraph of anybody's text. The pager makes it harmless.
type para struct {
	style style
	lead  string // belay's own label, which later lines are indented under
	text  string
	ready bool // package view has made the text harmless, and coloured it
}

// viewed is a paragraph that package view words.
func viewed[T any](words func(T, view.Style) string, about T) para {
	return para{text: words(about, view.Style{Color: true, Wrap: true}), ready: true}
}

// pager wraps and scrolls paragraphs.
type pager struct {
	paras []para
	lines []string // paras, wrapped to width; nil if they have yet to be
	width int
	top   int
	tail  bool // at the end, it stays there as more arrives
	room  int  // the height at which it was last drawn
}

func (p *pager) set(paras []para) {
	if !slices.Equal(paras, p.paras) {
		p.paras, p.lines = paras, nil
	}
}

// scroll moves by the key, if it is one that moves.
func (p *pager) scroll(key string) bool {
	by, ok := distance(key, p.room)
	if ok {
		last := max(0, len(p.lines)-p.room)
		p.top = max(0, min(p.top+by, last))
		p.tail = p.top == last && by > 0
	}
	return ok
}

// distance is how many lines a key moves, in a pane of some height.
func distance(key string, height int) (by int, ok bool) {
	const far = 1 << 30
	switch key {
	case "up", "k":
		return -1, true
	case "down", "j":
		return 1, true
	case "pgup", "ctrl+u":
		return -max(1, height-1), true
	case "pgdown", "ctrl+d":
		return max(1, height-1), true
	case "home", "g":
		return -far, true
	case "end", "G":
		return far, true
	}
	return 0, false
}

// draw gives exactly height lines, and how many more there are above and below.
func (p *pager) draw(width, height int) (lines []string, above, below int) {
	if p.lines == nil || p.width != width {
		p.lines, p.width = wrap(p.paras, width), width
	}
	last := max(0, len(p.lines)-height)
	if p.room = height; p.tail || p.top > last {
		p.top = last
	}
	lines = make([]string, height)
	copy(lines, p.lines[p.top:])
	return lines, p.top, last - p.top
}

func wrap(paras []para, width int) []string {
	lines := []string{}
	for _, p := range paras {
		lead, indent := faint.on(p.lead), ansi.StringWidth(p.lead)
		room := max(2, width-indent)
		safe, end := p.text, ansi.ResetStyle
		if !p.ready {
			safe, end = text.Block(safe), ""
		}
		safe = strings.ReplaceAll(safe, "\t", "    ")
		for long := range strings.SplitSeq(strings.TrimSuffix(safe, "\n"), "\n") {
			if len(long) > room {
				long = ansi.Hardwrap(ansi.Wrap(long, room, ""), room, true)
			}
			for short := range strings.SplitSeq(long, "\n") {
				lines = append(lines, lead+p.style.on(short)+end)
				lead = strings.Repeat(" ", indent)
			}
		}
	}
	return lines
}
