package tui

import (
	"slices"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"belay/internal/text"
)

// maxInput is the most characters that a note, a name or a filter takes.
const maxInput = 4000

// dialog takes every key until it is closed. It is a question, a line to type, or just text.
type dialog struct {
	title string
	body  pager // if it has text, it takes the place of the list and the detail pane

	answer func(yes bool) // set if the dialog is a question

	input    textinput.Model
	onChange func(string) // may be nil
	submit   func(string) // set if the dialog is a line to type
}

// newInputDialog asks for one line of text.
func newInputDialog(title, initial string, submit func(string)) *dialog {
	input := textinput.New()
	input.CharLimit = maxInput
	input.SetStyles(textinput.Styles{}) // the terminal's own colours, and a cursor that needs no timer
	input.Focus()
	input.SetValue(initial)
	return &dialog{title: title, input: input, submit: submit}
}

func (d *dialog) isPane() bool { return len(d.body.paragraphs) > 0 }

// press handles a key, and reports whether the dialog stays open. Only y
// agrees, so an Enter that was meant for a note can approve nothing.
func (d *dialog) press(key tea.KeyPressMsg) (open bool) {
	name := key.String()
	if d.submit != nil {
		if slices.Contains([]string{"up", "down", "pgup", "pgdown"}, name) && d.body.scroll(name) {
			return true
		}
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
		d.submit(d.input.Value())
		return false
	case "esc":
		d.input.Reset()
		d.updateInput(nil)
		return false
	}
	key.Text = text.Block(key.Text)
	d.updateInput(key)
	return true
}

// paste inserts text at the cursor, with its control characters spelled out.
func (d *dialog) paste(s string) {
	if d.submit != nil {
		d.updateInput(tea.PasteMsg{Content: text.Block(s)})
	}
}

func (d *dialog) updateInput(msg tea.Msg) {
	d.input, _ = d.input.Update(msg) // its commands only blink the cursor and read the system's clipboard
	if d.onChange != nil {
		d.onChange(d.input.Value())
	}
}

func (d *dialog) draw(width, height int) []string {
	lines, above, below := d.body.draw(width, height-1)
	return append([]string{rule(bold.on(d.heading())+scrollMarks(above, below), width)}, lines...)
}

func (d *dialog) heading() string {
	switch {
	case d.answer != nil:
		return "confirm"
	case d.submit != nil:
		return "question"
	}
	return d.title
}

func (d *dialog) drawFoot(width int) []string {
	title := wrap([]paragraph{{style: bold, text: d.title}}, width)
	title = title[:min(len(title), 3)]
	switch {
	case d.submit != nil:
		d.input.SetWidth(width - 4)
		d.input.SetCursor(d.input.Position()) // scrolls the line to suit the width
		return append(title, d.input.View(), hint("enter", "ok")+hint("esc", "cancel"))
	case d.answer != nil && d.isPane():
		return append(title, hint("y", "yes")+hint("n", "no")+hint("↑↓", "scroll"))
	case d.answer != nil:
		return append(title, hint("y", "yes")+hint("n", "no"))
	}
	return []string{hint("↑↓", "scroll") + hint("esc", "close")}
}
