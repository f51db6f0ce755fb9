package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/run"
	"belay/internal/text"
)

const (
	minWidth, minHeight = 40, 12
	sideBySide          = 162 // the width from which the detail pane is beside the list
	dot                 = " · "
)

// draw gives the whole screen, each line exactly as wide as the terminal.
func (m *model) draw() string {
	if m.width < minWidth || m.height < minHeight {
		return fit(fmt.Sprintf("Needs %dx%d; q quits", minWidth, minHeight), m.width)
	}
	head, foot := m.drawHead(), m.drawFoot()
	lines := slices.Concat(head, m.drawBody(m.height-len(head)-len(foot)), foot)
	for i, l := range lines {
		lines[i] = fit(l, m.width)
	}
	return strings.Join(lines, "\n")
}

func (m *model) drawBody(height int) []string {
	switch {
	case m.dialog != nil && m.dialog.isPane():
		return m.dialog.draw(m.width, height)
	case m.detail.zoomed:
		return m.detail.draw(m.width, height)
	case m.width < sideBySide:
		upper := min(len(m.list.all)+1, (height+1)/2)
		return append(m.drawList(m.width, upper), m.detail.draw(m.width, height-upper)...)
	}
	left := min(m.width/2-1, 100)
	lines := m.drawList(left, height)
	for i, right := range m.detail.draw(m.width-left-2, height) {
		lines[i] = fit(lines[i], left) + faint.on("│ ") + right
	}
	return lines
}

func (m *model) drawHead() []string {
	s := m.overview
	state := string(s.State)
	mark, colour := stateStyle(state)
	if request := s.Request; request != nil {
		state = "pausing"
		if request.Now {
			state = "stopping"
		}
	}
	title := bold.on(safeLine(s.ID)) + "  " + safeLine(s.Goal)
	return []string{spread(title, "  "+colour.on(mark+" "+state)+" ", m.width), m.progress(), m.budget()}
}

// progress has no bar for a workflow's agents, since a script decides their number as it goes.
func (m *model) progress() string {
	o := m.overview
	var parts []string
	if gated, planned := o.Gated, o.Planned; planned > 0 {
		parts = append(parts, fmt.Sprintf("%s %d/%d gated", bar(gated, planned, 16), gated, planned))
	}
	if o.Phase != "" {
		parts = append(parts, "phase "+bold.on(text.Clip(safeLine(o.Phase), 20)))
	}
	counts := countAgents(o.Agents)
	counts[run.AgentPending] += o.Queued
	agents := []string{text.Count(len(o.Agents)+o.Queued, "agent")}
	for _, state := range agentStates() {
		if _, colour := stateStyle(string(state)); counts[state] > 0 {
			agents = append(agents, colour.on(fmt.Sprintf("%d %s", counts[state], state)))
		}
	}
	return strings.Join(append(parts, strings.Replace(strings.Join(agents, ", "), ",", ":", 1)), faint.on(dot))
}

func (m *model) budget() string {
	b := m.overview.Budget
	meter := func(name, spent, limit string, share float64) string {
		colour := plain
		if share >= 0.8 {
			colour = yellow
		}
		return faint.on(name) + " " + colour.on(spent+limit)
	}
	tokens, most, share := "-", "", 0.0
	var used int64
	if b.Tokens != nil {
		used, tokens = *b.Tokens, text.Tokens(*b.Tokens)
	}
	if b.MaxTokens > 0 {
		most, share = "/"+text.Tokens(b.MaxTokens), float64(used)/float64(b.MaxTokens)
	}
	if b.Tokens != nil && m.overview.Uncounted {
		tokens = "≥" + tokens
	}
	active, limit := m.active(), time.Duration(b.MaxMillis)*time.Millisecond
	return strings.Join([]string{
		meter("operations", fmt.Sprint(b.Ops), fmt.Sprint("/", b.MaxOps), float64(b.Ops)/float64(b.MaxOps)),
		meter("tokens", tokens, most, share),
		meter("active time", seconds(active, false), "/"+text.Duration(limit), active.Seconds()/limit.Seconds()),
	}, faint.on(dot))
}

// active is the journaled time, and the few seconds that a driver has yet to journal.
func (m *model) active() time.Duration {
	const unjournaled = 6 * time.Second // any longer, and the driver sleeps through a usage limit
	active := time.Duration(m.overview.Budget.Millis) * time.Millisecond
	if since := m.now.Sub(m.overview.ClockedAt); since <= unjournaled {
		active += max(0, since)
	}
	return active
}

// drawFoot gives what has just happened or else why the run has stopped, and then the keys.
func (m *model) drawFoot() []string {
	if m.dialog != nil {
		return m.dialog.drawFoot(m.width)
	}
	status, most := m.message, m.height/6
	if reason := m.reason(); m.busy != "" {
		status = []paragraph{{style: cyan, text: m.busy + "…"}}
	} else if status == nil && reason != "" {
		status = []paragraph{{style: yellow, text: safeLine(reason)}}
		most = min(most, 2) // The run's result has it whole.
	}
	lines := wrap(status, m.width)
	if len(lines) > most {
		lines = lines[:most]
		lines[most-1] = ansi.Truncate(lines[most-1], m.width-1, "") + "…"
	}
	return append(lines, m.hints())
}

// reason is why the run has stopped or, while it goes on, which step waits for a person.
func (m *model) reason() string {
	for _, w := range m.list.all {
		if m.overview.Live && w.kind == stepRow && w.state == "waiting" && m.list.current().step != w.step {
			return w.step.Reason + "; press n to go to it"
		}
	}
	first, others, several := strings.Cut(m.overview.Reason, "\n")
	if several {
		return fmt.Sprintf("1 of %d: %s", 2+strings.Count(others, "\n"), first)
	}
	return first
}

// scrollMarks says how many lines a pane has out of sight.
func scrollMarks(above, below int) string {
	var s string
	if above > 0 {
		s += fmt.Sprintf(" ↑%d", above)
	}
	if below > 0 {
		s += fmt.Sprintf(" ↓%d", below)
	}
	return faint.on(s)
}
