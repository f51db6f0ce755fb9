package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	m.message = nil
	switch d := m.dialog; {
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case m.width < minWidth || m.height < minHeight:
		if name == "q" {
			return tea.Quit
		}
	case d != nil:
		m.dialog = nil // first, because the key's action may open another
		if d.press(key) {
			m.dialog = d
		}
	case name == "q":
		return tea.Quit
	case m.detail.zoomed && m.detail.pager.scroll(name):
	case m.list.move(name):
	default:
		m.command(name)
	}
	return nil
}

func (m *model) command(key string) {
	switch key {
	case "tab":
		m.detail.tab = (m.detail.tab + 1) % tabs
	case "shift+tab":
		m.detail.tab = (m.detail.tab + tabs - 1) % tabs
	case "enter":
		m.detail.zoomed = !m.detail.zoomed
	case "esc":
		if !m.detail.zoomed {
			m.list.setFilter("")
		}
		m.detail.zoomed = false
	case "J", "shift+down":
		m.detail.pager.scroll("down")
	case "K", "shift+up":
		m.detail.pager.scroll("up")
	case "left", "h", "right", "l":
		m.list.fold(key == "left" || key == "h")
	case "n":
		if !m.list.seek(row.needsPerson) {
			m.message = faintText("Nothing waits, is blocked or has failed.")
		}
	case "/":
		if m.busy != "" {
			return // a question may be on its way, which a typed y would answer
		}
		m.detail.zoomed = false
		m.dialog = newInputDialog("Filter by name, state or model", m.list.filter, m.list.setFilter)
		m.dialog.onChange = m.list.setFilter
	case "?":
		m.dialog = &dialog{title: "keys", body: pager{paragraphs: help()}}
	default:
		m.act(key)
	}
}

func hint(key, does string) string { return bold.on(key) + " " + faint.on(does) + "  " }

// hints names the actions that apply now, and as many other keys as fit.
func (m *model) hints() string {
	var all []string
	for _, a := range actions() {
		if a.applies(m.overview, m.list.current()) {
			all = append(all, hint(a.key, a.name))
		}
	}
	if m.detail.zoomed {
		all = append(all, hint("esc", "back"), hint("tab", "view"), hint("↑↓", "scroll"))
	} else {
		all = append(all, hint("tab", "view"), hint("enter", "zoom"), hint("/", "filter"))
	}
	var shown string
	always := strings.TrimSpace(hint("?", "keys") + hint("q", "quit"))
	for _, h := range all {
		if ansi.StringWidth(shown+h+always) <= m.width {
			shown += h
		}
	}
	return spread(shown, always, m.width)
}

func help() []paragraph {
	var paragraphs []paragraph
	add := func(keys, does string) {
		paragraphs = append(paragraphs, paragraph{lead: fmt.Sprintf("%-12s", keys), text: does})
	}
	for _, a := range actions() {
		add(a.key, a.help)
	}
	add("↑ ↓ j k", "select; also PgUp, PgDn, g and G")
	add("← → h l", "fold or unfold a phase or a step")
	add("n", "go to the next row that waits, is blocked or has failed")
	add("/", "filter by name, state or model; esc clears it")
	add("tab", "show the prompt, activity, result or diff")
	add("J K", "scroll the detail pane")
	add("enter", "give the detail pane the whole screen, or go back")
	add("q", "quit; the run goes on")
	return paragraphs
}
