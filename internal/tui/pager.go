package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"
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
	paras    []para
	viewport viewport.Model
	wrapped  bool // the viewport holds paras, wrapped to its width
	follow   bool // it is at the end, and stays there as more arrives
}

func (p *pager) set(paras []para) {
	if !slices.Equal(paras, p.paras) {
		p.paras, p.wrapped = paras, false
	}
}

// scroll moves by the key, if it is one that moves.
func (p *pager) scroll(key string) bool {
	by, ok := distance(key, p.viewport.Height())
	if ok {
		p.viewport.SetYOffset(p.viewport.YOffset() + by)
		p.follow = by > 0 && p.viewport.AtBottom()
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
	v := &p.viewport
	v.SetHeight(height)
	if !p.wrapped || v.Width() != width {
		v.SetWidth(width)
		v.SetContentLines(wrap(p.paras, width))
		p.wrapped = true
	}
	if p.follow || v.PastBottom() {
		v.GotoBottom()
	}
	lines = make([]string, height)
	copy(lines, strings.Split(v.View(), "\n"))
	return lines, v.YOffset(), max(0, v.TotalLineCount()-height-v.YOffset())
}

// wrap makes paragraphs safe to print, and breaks them into lines of at most width cells.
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
