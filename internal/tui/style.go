package tui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
	"belay/internal/view"
)

// style names one of styles. Unlike a lipgloss.Style, it is small and can be compared.
type style uint8

const (
	plain style = iota
	bold
	faint
	inverse
	red
	green
	yellow
	cyan
)

// The colours are the terminal's own sixteen, so they suit its theme. No meaning rests on colour alone.
var styles = [...]lipgloss.Style{
	bold:    lipgloss.NewStyle().Bold(true),
	faint:   lipgloss.NewStyle().Faint(true),
	inverse: lipgloss.NewStyle().Reverse(true),
	red:     lipgloss.NewStyle().Foreground(lipgloss.Red),
	green:   lipgloss.NewStyle().Foreground(lipgloss.Green),
	yellow:  lipgloss.NewStyle().Foreground(lipgloss.Yellow),
	cyan:    lipgloss.NewStyle().Foreground(lipgloss.Cyan),
}

// on styles a line that is already safe to print.
func (s style) on(safe string) string {
	if s == plain || safe == "" {
		return safe
	}
	return styles[s].Render(safe)
}

func toneStyle(tone view.Tone) style {
	return [...]style{view.Plain: plain, view.Good: green, view.Warn: yellow, view.Bad: red, view.Minor: faint}[tone]
}

// stateStyle gives the mark and colour of a run's, step's or agent's state.
func stateStyle(state string) (mark string, s style) {
	switch tone := view.ToneOf(state); {
	case state == "pending":
		return "○", faint
	case tone == view.Plain:
		return "●", cyan
	default:
		return [...]string{view.Good: "✓", view.Warn: "◆", view.Bad: "✗"}[tone], toneStyle(tone)
	}
}

// safeLine makes any text safe to print, on one line that is no longer than a screen could need.
func safeLine(s string) string { return text.Line(s[:min(len(s), 2000)]) }

// fit cuts or pads safe text to exactly width cells.
func fit(safe string, width int) string {
	if width <= 0 {
		return ""
	}
	safe = ansi.Truncate(safe, width, "…")
	return safe + strings.Repeat(" ", max(0, width-ansi.StringWidth(safe)))
}

// spread puts two texts at the ends of a line. The left one is cut if they do not fit.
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
