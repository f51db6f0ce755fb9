package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/text"
)

// maxInput is the most characters that a note, a name or a filter takes.
const maxInput = 4000

// dialog takes every key until it is closed. It is a question, a line to type, or just text.
type dialog struct {
	title string
	body  pager // if it has text, it takes the place of the list and the detail pane

	answer func(yes bool) // a question's

	input  []rune
	typed  func(string) // on every change; may be nil
	submit func(string)
}

func (d *dialog) isPane() bool { return len(d.body.paras) > 0 }

// press handles a key, and reports whether the dialog stays open. Only y
// agrees, so an Enter that was meant for a note can approve nothing.
func (d *dialog) press(key tea.KeyPressMsg) (open bool) {
	name := key.String()
	if d.submit != nil {
		return d.edit(key)
	}
	if d.body.scroll(name) {
		return true
	}
	if d.answer == nil {
		return false
	}
	yes := name == "y" || name == "Y"
	if !yes && !slices.Contains([]string{"n", "N", "esc", "q"}, name) {
		return true
	}
	d.answer(yes)
	return false
}

func (d *dialog) edit(key tea.KeyPressMsg) (open bool) {
	switch key.String() {
	case "enter":
		d.submit(string(d.input))
		return false
	case "esc":
		d.input = nil
		d.write("")
		return false
	case "backspace":
		d.input = d.input[:max(0, len(d.input)-1)]
	case "ctrl+u":
		d.input = nil
	}
	d.write(key.Text)
	return true
}

// write adds typed or pasted text to a line.
func (d *dialog) write(s string) {
	if d.submit == nil {
		return
	}
	d.input = append(d.input, []rune(s)...)
	d.input = d.input[:min(len(d.input), maxInput)]
	if d.typed != nil {
		d.typed(string(d.input))
	}
}

func (d *dialog) draw(width, height int) []string {
	lines, above, below := d.body.draw(width, height-1)
	return append([]string{rule(bold.on(d.heading())+more(above, below), width)}, lines...)
}

func (d *dialog) heading() string {
	if d.answer != nil {
		return "confirm"
	}
	return d.title
}

func (d *dialog) drawFoot(width int) []string {
	title := wrap([]para{{style: bold, text: d.title}}, width)
	title = title[:min(len(title), 3)]
	switch {
	case d.submit != nil:
		typed := text.Line("|" + string(d.input) + "|") // the bars keep a space at either end
		typed = typed[1 : len(typed)-1]
		typed = ansi.TruncateLeft(typed, ansi.StringWidth(typed)-(width-6), "…")
		return append(title, "> "+typed+inverse.on(" "), hint("enter", "ok")+hint("esc", "cancel"))
	case d.answer != nil && d.isPane():
		return append(title, hint("y", "yes")+hint("n", "no")+hint("↑↓", "scroll"))
	case d.answer != nil:
		return append(title, hint("y", "yes")+hint("n", "no"))
	}
	return []string{hint("↑↓", "scroll") + hint("esc", "close")}
}
