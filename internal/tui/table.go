package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/table"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/text"
)

// The widths of the columns that do not grow with the screen.
const (
	stateWidth   = 12
	tokensWidth  = 7
	toolsWidth   = 6
	timeWidth    = 7
	figuresWidth = tokensWidth + toolsWidth + timeWidth
)

// cells is a row's text, which is safe to print.
type cells struct{ name, state, about, tokens, tools, time string }

// drawList gives a heading and height-1 lines of rows. The table gets only
// the rows in sight, so a frame costs the same however many agents there are.
func (m *model) drawList(width, height int) []string {
	l := &m.list
	heading := cells{name: fmt.Sprintf("%d/%d", l.at+1, len(l.rows)), state: "STATE", about: "MODEL", tokens: "TOKENS", tools: "TOOLS", time: "TIME"}
	if l.filter != "" {
		heading.name += " /" + safeLine(l.filter)
	}
	var columns []table.Column
	titles := heading.tableRow(" ", plain, plain)
	for i, width := range columnWidths(width) {
		columns = append(columns, table.Column{Title: titles[i], Width: width})
	}
	var rows []table.Row
	for i, w := range l.window(height - 1) {
		c := m.cellsOf(w)
		_, colour := stateStyle(w.state)
		switch {
		case l.top+i == l.at:
			rows = append(rows, c.tableRow(">", plain, plain))
		case w.kind == agentRow:
			rows = append(rows, c.tableRow(" ", plain, colour))
		default:
			rows = append(rows, c.tableRow(" ", bold, colour))
		}
	}
	t := table.New(
		table.WithColumns(columns), table.WithWidth(width), table.WithHeight(height),
		table.WithStyles(table.Styles{Header: styles[faint], Selected: styles[inverse]}), table.WithRows(rows))
	t.SetCursor(l.at - l.top)
	return strings.Split(t.View(), "\n")
}

// tableRow gives a cell for each of columnWidths.
func (c cells) tableRow(cursor string, name, state style) table.Row {
	figures := fmt.Sprintf("%*s%*s%*s", tokensWidth, c.tokens, toolsWidth, c.tools, timeWidth, c.time)
	return table.Row{cursor + name.on(c.name), " " + state.on(c.state), c.about, figures}
}

// columnWidths shares a line among the name, the state, the model and the figures.
// A narrow screen loses the model, and then the figures.
func columnWidths(width int) []int {
	free, about, figures := width-1-stateWidth, 0, 0
	if free > figuresWidth+16 {
		figures = figuresWidth + 1
		free -= figures
	}
	if free >= 32 {
		about = min(free/2+3, 44)
	}
	return []int{free - about, 1 + stateWidth, about, figures}
}

func (m *model) cellsOf(w row) cells {
	mark, _ := stateStyle(w.state)
	c := cells{name: safeLine(w.name), state: mark + " " + w.state}
	switch w.kind {
	case runRow:
		c.name = "whole run"
	case agentRow:
		a := w.agents[0]
		c.about = modelsOf(a)
		if a.Step != "" {
			c.name = string(a.Role)
		}
		c.name = "  " + c.name
		if w.parent.kind != runRow {
			c.name = "  " + c.name
		}
	case phaseRow:
		c.about = fmt.Sprintf("%d of %d done", countAgents(w.agents)[run.AgentDone], len(w.agents))
	case stepRow:
		c.about = stepNote(*w.step)
	}
	switch {
	case !w.isGroup():
	case len(w.agents) == 0:
		c.name = "  " + c.name
	case m.list.folded[w.rowKey]:
		c.name = "▸ " + c.name
	default:
		c.name = "▾ " + c.name
	}
	if len(w.agents) > 0 || w.kind == stepRow && w.step.CheckMillis > 0 {
		c.tokens, c.tools, c.time = m.usageCells(w)
	}
	return c
}

// modelsOf names an agent's model and, after a prewalk's hand-off, both.
func modelsOf(a inspect.Agent) string {
	if a.HandedFrom != "" {
		return ansi.Truncate(safeLine(a.HandedFrom), 11, "…") + " → " + safeLine(a.Model)
	}
	return cmp.Or(safeLine(a.Model), "default")
}

func stepNote(s inspect.Step) string {
	switch {
	case s.Commit != "":
		return s.Commit.Short()
	case len(s.Unmet) > 0:
		return "needs " + text.List(s.Unmet, 3)
	case s.Attempts > 0 && s.Key != run.FinalID:
		return text.Count(s.Attempts, "attempt")
	}
	return ""
}

// usageCells sums what a row's agents have spent, and for a step the time of its checks too.
// Tokens that nobody reported are a dash, never zero.
func (m *model) usageCells(w row) (tokens, tools, elapsed string) {
	var used int64
	var calls int
	var spent time.Duration
	tokens = "-"
	known := false
	for i := range w.agents {
		s := &w.agents[i]
		if s.Tokens != nil {
			used, known = used+*s.Tokens, true
		}
		calls += s.Tools
		spent += time.Duration(s.Millis) * time.Millisecond
		if s.State == run.AgentRunning {
			spent += max(0, m.now.Sub(s.Started))
		}
	}
	if known {
		tokens = text.Tokens(used)
	}
	switch w.kind {
	case runRow:
		spent = m.active()
	case phaseRow:
		spent = m.span(w)
	case stepRow:
		spent += time.Duration(w.step.CheckMillis) * time.Millisecond
	}
	return tokens, strconv.Itoa(calls), seconds(spent, w.state == "done")
}

// span is the time from a phase's first turn to its last, since its agents overlap.
func (m *model) span(w row) time.Duration {
	first := w.agents[0].Began
	if w.state == string(run.AgentRunning) {
		return max(0, m.now.Sub(first))
	}
	var longest time.Duration
	for _, a := range w.agents {
		longest = max(longest, a.Ended.Sub(first))
	}
	return longest
}

// seconds gives a duration, in whole seconds unless it has stopped growing.
func seconds(d time.Duration, final bool) string {
	if final {
		return text.Duration(d)
	}
	return strings.Replace(text.Duration(d.Truncate(time.Second)), ".0s", "s", 1)
}
