package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/run"
	"belay/internal/text"
)

const (
	stateWidth   = 12
	figuresWidth = 21
)

// cells is a row's text, all of it harmless.
type cells struct{ name, state, about, tokens, tools, time string }

// drawList gives a heading and height-1 lines of rows.
func (m *model) drawList(width, height int) []string {
	l := &m.list
	rows := l.window(height - 1)
	heading := cells{name: fmt.Sprintf("%d/%d", l.at+1, len(l.rows)), state: "STATE", about: "MODEL", tokens: "TOKENS", tools: "TOOLS", time: "TIME"}
	if l.filter != "" {
		heading.name += " /" + line(l.filter)
	}
	lines := make([]string, height)
	lines[0] = faint.on(heading.draw(width, plain, plain))
	for i, w := range rows {
		c := m.cellsOf(w)
		_, colour := look(w.state)
		switch {
		case l.top+i == l.at:
			lines[i+1] = inverse.on(">" + c.draw(width, plain, plain)[1:])
		case w.kind == agentRow:
			lines[i+1] = c.draw(width, plain, colour)
		default:
			lines[i+1] = c.draw(width, bold, colour)
		}
	}
	return lines
}

// draw lays the cells out. A narrow screen loses the model, and then the figures.
func (c cells) draw(width int, name, state style) string {
	free := width - 1 - stateWidth
	figures := ""
	if free >= figuresWidth+16 {
		figures, free = fmt.Sprintf("%7s%6s%7s ", c.tokens, c.tools, c.time), free-figuresWidth
	}
	about := 0
	if free >= 32 {
		about = min(free/2+3, 44)
	}
	return " " + name.on(fit(c.name, free-about-1)) + " " + state.on(fit(c.state, stateWidth)) + fit(c.about, about) + figures
}

func (m *model) cellsOf(w row) cells {
	mark, _ := look(w.state)
	c := cells{name: line(w.id), state: mark + " " + w.state}
	switch w.kind {
	case runRow:
		c.name = "whole run"
	case agentRow:
		a := w.agents[0]
		if c.about = modelsOf(a); a.Step != "" {
			c.name = string(a.Role)
		}
		if c.name = "  " + c.name; w.parent.kind != runRow {
			c.name = "  " + c.name
		}
	case phaseRow:
		c.about = fmt.Sprintf("%d of %d done", countAgents(m.r, w.agents)[run.AgentDone], len(w.agents))
	case stepRow:
		c.about = stepNote(m.r, m.r.Step(w.id))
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
	if len(w.agents) > 0 {
		c.tokens, c.tools, c.time = m.figures(w)
	}
	return c
}

// modelsOf names an agent's model and, after a prewalk's hand-off, both.
func modelsOf(a *run.Agent) string {
	for _, t := range a.Turns {
		if t.HandedTo != "" {
			return ansi.Truncate(line(t.Model.Name), 11, "…") + " → " + line(a.Model)
		}
	}
	return cmp.Or(line(a.Model), "default")
}

func stepNote(r *run.Run, s *run.Step) string {
	var unmet []string
	for _, id := range s.Needs {
		if need := r.Step(id); need != nil && need.Gate == nil {
			unmet = append(unmet, id)
		}
	}
	switch {
	case s.Gate != nil:
		return text.Short(s.Gate.Commit)
	case len(unmet) > 0:
		return "needs " + text.List(unmet, 3)
	case s.Spent() > 0 && s != r.Final:
		return text.Count(s.Spent(), "attempt")
	}
	return ""
}

// figures sums what a row's agents have spent. Tokens that nobody reported are a dash, never zero.
func (m *model) figures(w row) (tokens, tools, elapsed string) {
	var used int64
	var calls int
	var spent time.Duration
	tokens = "-"
	known := false
	for _, a := range w.agents {
		s := m.r.AgentStatus(a)
		if s.Tokens != nil {
			used, known = used+*s.Tokens, true
		}
		calls += s.Tools
		spent += time.Duration(s.Millis) * time.Millisecond
		if s.State == run.AgentRunning {
			spent += max(0, m.now.Sub(a.Turn().Started))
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
	}
	return tokens, strconv.Itoa(calls), seconds(spent, w.state == "done")
}

// span is the time from a phase's first turn to its last, since its agents overlap.
func (m *model) span(w row) time.Duration {
	first := w.agents[0].Turns[0].Started
	if w.state == string(run.AgentRunning) {
		return max(0, m.now.Sub(first))
	}
	var longest time.Duration
	for _, a := range w.agents {
		longest = max(longest, a.Turn().Ended.Sub(first))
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
