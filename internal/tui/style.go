package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
	"belay/internal/view"
)

// style is the parameters of an SGR sequence. Colours are the terminal's own
// sixteen, so they suit its theme, and no meaning rests on colour alone.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	inverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
)

// on styles text that is already harmless.
func (s style) on(safe string) string {
	if s == plain || safe == "" {
		return safe
	}
	return "\x1b[" + string(s) + "m" + safe + "\x1b[m"
}

func tint(tone view.Tone) style {
	return [...]style{view.Plain: plain, view.Good: green, view.Warn: yellow, view.Bad: red, view.Minor: faint}[tone]
}

// look gives the mark and colour of a run's, step's or agent's state.
func look(state string) (mark string, s style) {
	switch tone := view.ToneOf(state); {
	case state == "pending":
		return "○", faint
	case tone == view.Plain:
		return "●", cyan
	default:
		return [...]string{view.Good: "✓", view.Warn: "◆", view.Bad: "✗"}[tone], tint(tone)
	}
}

// line makes anybody's text harmless, on one line that is no longer than a screen could need.
func line(s string) string { return text.Line(s[:min(len(s), 2000)]) }

// fit cuts or pads harmless text to exactly width cells.
func fit(safe string, width int) string {
	if width <= 0 {
		return ""
	}
	safe = ansi.Truncate(safe, width, "…")
	return safe + strings.Repeat(" ", max(0, width-ansi.StringWidth(safe)))
}

// spread puts two texts at the ends of a line. The left one gives way.
func spread(left, right string, width int) string {
	return fit(left, width-ansi.StringWidth(right)) + right
}

// rule is a horizontal line that starts with a title.
func rule(title string, width int) string {
	title = faint.on("─") + " " + title + " "
	return fit(title+faint.on(strings.Repeat("─", max(0, width-ansi.StringWidth(title)))), width)
}

// bar shows done out of total.
func bar(done, total, width int) string {
	full := min(width, width*done/max(1, total))
	return green.on(strings.Repeat("━", full)) + faint.on(strings.Repeat("─", width-full))
}
