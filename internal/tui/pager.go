package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
	"belay/internal/view"
)

// paragraph is text from any source. The pager makes it safe to print.
type paragraph struct {
	style        style
	lead         string // belay's own label, which later lines are indented under
	text         string
	preformatted bool // package view has already made the text safe, and coloured it
}

// fromView makes a paragraph with a function of package view.
func fromView[T any](words func(T, view.Style) string, about T) paragraph {
	return paragraph{text: words(about, view.Style{Color: true, Wrap: true}), preformatted: true}
}

// pager wraps and scrolls paragraphs.
type pager struct {
	paragraphs []paragraph
	viewport   viewport.Model
	wrapped    bool // the viewport holds the paragraphs, wrapped to its width
	follow     bool // it is at the end, and stays there as more arrives
}

func (p *pager) set(paragraphs []paragraph) {
	if !slices.Equal(paragraphs, p.paragraphs) {
		p.paragraphs, p.wrapped = paragraphs, false
	}
}

// scroll moves by the key, if it is one that moves.
func (p *pager) scroll(key string) bool {
	by, ok := scrollDistance(key, p.viewport.Height())
	if ok {
		p.viewport.SetYOffset(p.viewport.YOffset() + by)
		p.follow = by > 0 && p.viewport.AtBottom()
	}
	return ok
}

// scrollDistance is how many lines a key moves, in a pane of some height.
func scrollDistance(key string, height int) (by int, ok bool) {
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
		v.SetContentLines(wrap(p.paragraphs, width))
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
func wrap(paragraphs []paragraph, width int) []string {
	lines := []string{}
	for _, p := range paragraphs {
		lead, indent := faint.on(p.lead), ansi.StringWidth(p.lead)
		room := max(2, width-indent)
		safe, end := p.text, ansi.ResetStyle
		if !p.preformatted {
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
