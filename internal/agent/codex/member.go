package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"belay/internal/agent"
)

// member is one of Codex's threads: an agent or one of its sub-agents.
// Its methods need conn.mu.
type member struct {
	thread   *thread
	id       string
	model    string
	total    counts
	turnID   string          // empty between turns
	stopped  string          // the last turn that was interrupted
	commands map[string]bool // those that have not ended
	unloaded chan struct{}
}

type turnRef struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId,omitempty"`
}

// track makes Codex's thread id a member of t, with the events it has had so far.
func (t *thread) track(id, model string) {
	c := t.conn
	if id == "" || c.members[id] != nil {
		return
	}
	m := &member{thread: t, id: id, model: model, commands: map[string]bool{}, unloaded: make(chan struct{})}
	c.members[id], t.members = m, append(t.members, m)
	early := c.unclaimed[id]
	delete(c.unclaimed, id)
	for _, e := range early {
		m.handle(e)
	}
}

func (m *member) unload() {
	m.turnID = ""
	clear(m.commands)
	close(m.unloaded)
	m.thread.wakeUp()
}

// interrupt does nothing before a turn has started, when Codex would refuse.
func (m *member) interrupt() {
	if m.turnID != "" && m.turnID != m.stopped {
		m.stopped = m.turnID
		m.thread.conn.post("turn/interrupt", turnRef{m.id, m.turnID})
	}
}

func (m *member) handle(e event) {
	t := m.thread
	switch e.method {
	case "turn/started":
		m.turnID = e.Turn.ID
		if t.closed || t.current == nil || t.current.stop {
			m.interrupt()
		}
	case "turn/completed":
		m.turnID = ""
	case "thread/tokenUsage/updated":
		// Between turns, this is a resumed thread's old total.
		if spent := e.TokenUsage.Total.since(m.total); m.turnID != "" && spent != (agent.Tokens{}) {
			t.report(agent.Activity{Kind: agent.Used, Model: m.model, Tokens: spent})
		}
		m.total = e.TokenUsage.Total
	case "model/rerouted":
		t.reportText(agent.Notice, fmt.Sprintf("the model service answers with %s in place of %s", e.ToModel, m.model))
		m.model = e.ToModel
	case "item/started":
		m.begin(e.Item)
	case "item/completed":
		m.finish(e.Item)
	case "turn/plan/updated":
		t.reportText(agent.Todo, todoList(e))
	case "error":
		if e.WillRetry {
			t.reportText(agent.Notice, e.Error.describe())
		}
	case "mcpServer/startupStatus/updated":
		if e.Status == "failed" {
			t.reportText(agent.Notice, fmt.Sprintf("the MCP server %q did not start: %s", e.Name, Brief(e.Error.Message)))
		}
	}
	if t.current != nil && m == t.members[0] {
		t.current.handle(e)
	}
}

func (m *member) begin(i item) {
	t := m.thread
	m.trackChildren(i)
	switch i.Type {
	case "commandExecution":
		m.commands[i.ID] = true
		t.reportText(agent.Command, Script(i.Command))
	case "mcpToolCall":
		t.reportText(agent.Tool, i.Server+"."+i.Tool)
	case "contextCompaction":
		t.reportText(agent.Notice, "Codex is replacing the history by a summary")
	}
}

func (m *member) finish(i item) {
	t := m.thread
	m.trackChildren(i)
	switch i.Type {
	case "commandExecution":
		delete(m.commands, i.ID)
		t.reportText(agent.Output, i.AggregatedOutput)
	case "mcpToolCall":
		var parts []string
		for _, part := range i.Result.Content {
			parts = append(parts, part.Text)
		}
		t.reportText(agent.Output, cmp.Or(i.Error.Message, strings.Join(parts, "\n")))
	case "webSearch":
		t.reportText(agent.Tool, "web search: "+i.Query)
	case "agentMessage":
		t.reportText(agent.Message, i.Text)
	case "fileChange":
		if i.Status == "completed" {
			t.report(agent.Activity{Kind: agent.Edit, Paths: i.paths(t.environment.Cwd)})
		}
	}
}

func (m *member) trackChildren(i item) {
	for _, id := range append(i.ReceiverThreadIDs, i.AgentThreadID) {
		m.thread.track(id, cmp.Or(i.Model, m.model))
	}
}

// paths names what a patch touched, relative to dir where it is inside.
func (i item) paths(dir string) []string {
	var paths []string
	for _, change := range i.Changes {
		for _, path := range []string{change.Path, change.Kind.MovePath} {
			if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
				path = rel
			}
			if path != "" {
				paths = append(paths, filepath.ToSlash(path))
			}
		}
	}
	return paths
}

func todoList(e event) string {
	lines := make([]string, len(e.Plan))
	for i, entry := range e.Plan {
		lines[i] = "[ ] " + entry.Step
		if entry.Status == "completed" {
			lines[i] = "[x] " + entry.Step
		}
	}
	return strings.Join(lines, "\n")
}

// Script gives the script inside Codex's `/bin/bash -c 'SCRIPT'`.
func Script(command string) string {
	shell, quoted, ok := strings.Cut(command, " -c ")
	if !ok || !strings.HasSuffix(shell, "sh") || strings.Contains(shell, " ") {
		return command
	}
	var script []byte
	var quote byte
	for i := 0; i < len(quoted); i++ {
		switch c := quoted[i]; {
		case quote == 0 && c == ' ':
			return command
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'' && i+1 < len(quoted):
			i++
			script = append(script, quoted[i])
		default:
			script = append(script, c)
		}
	}
	return string(script)
}
