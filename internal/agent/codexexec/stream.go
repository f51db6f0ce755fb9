package codexexec

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"

	"belay/internal/agent"
	"belay/internal/agent/codex"
)

const maxLine = 256 << 20

type event struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Error         struct{ Message string }
	Item          item
	Usage         struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

type item struct {
	Type, Status, Text, Message  string
	Command, Server, Tool, Query string
	Output                       string `json:"aggregated_output"`
	Changes                      []struct{ Path string }
	Items                        []struct {
		Text      string
		Completed bool
	}
	Error  struct{ Message string }
	Result struct{ Content []struct{ Text string } }
}

// stream follows the events of one turn.
type stream struct {
	thread  *thread
	observe func(agent.Activity)

	answer             string
	started, completed bool
	failed             *string // the message that ended the turn
}

func (s *stream) read(events io.Reader) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		var e event
		_ = json.Unmarshal(lines.Bytes(), &e) // a field of a new shape leaves the others readable
		s.handle(e)
	}
	return lines.Err()
}

func (s *stream) handle(e event) {
	switch e.Type {
	case "thread.started":
		s.started = true
		s.thread.setID(e.ThreadID)
	case "item.started", "item.updated":
		s.begin(e.Item)
	case "item.completed":
		s.finish(e.Item)
	case "error":
		s.reportText(agent.Notice, codex.Brief(e.Message))
	case "turn.failed":
		s.failed = &e.Error.Message
	case "turn.completed":
		s.completed = true
		s.count(agent.Tokens(e.Usage))
	}
}

func (s *stream) begin(i item) {
	switch i.Type {
	case "command_execution":
		s.reportText(agent.Command, codex.Script(i.Command))
	case "mcp_tool_call":
		s.reportText(agent.Tool, i.Server+"."+i.Tool)
	case "todo_list":
		lines := make([]string, len(i.Items))
		for n, entry := range i.Items {
			lines[n] = "[ ] " + entry.Text
			if entry.Completed {
				lines[n] = "[x] " + entry.Text
			}
		}
		s.reportText(agent.Todo, strings.Join(lines, "\n"))
	}
}

func (s *stream) finish(i item) {
	switch i.Type {
	case "command_execution":
		s.reportText(agent.Output, i.Output)
	case "mcp_tool_call":
		var parts []string
		for _, part := range i.Result.Content {
			parts = append(parts, part.Text)
		}
		s.reportText(agent.Output, cmp.Or(i.Error.Message, strings.Join(parts, "\n")))
	case "web_search":
		s.reportText(agent.Tool, "web search: "+i.Query)
	case "agent_message":
		s.answer = i.Text
		s.reportText(agent.Message, i.Text)
	case "error":
		s.reportText(agent.Notice, codex.Brief(i.Message))
	case "file_change":
		if i.Status == "completed" {
			s.report(agent.Activity{Kind: agent.Edit, Paths: s.paths(i)})
		}
	}
}

func (s *stream) paths(i item) []string {
	paths := make([]string, len(i.Changes))
	for n, change := range i.Changes {
		if rel, err := filepath.Rel(s.thread.spec.WorkDir(), change.Path); err == nil && filepath.IsLocal(rel) {
			change.Path = rel
		}
		paths[n] = filepath.ToSlash(change.Path)
	}
	return paths
}

// count reports the growth of the thread's total, which takes in any failed
// turns since the last count. With no earlier total, usage stays unknown.
func (s *stream) count(total agent.Tokens) {
	before := s.thread.total
	s.thread.total = &total
	if before != nil && total.Total() > before.Total() {
		s.report(agent.Activity{Kind: agent.Used, Model: s.thread.model(), Tokens: agent.Tokens{
			Input: total.Input - before.Input, Cached: total.Cached - before.Cached, Output: total.Output - before.Output,
		}})
	}
}

func (s *stream) reportText(kind agent.ActivityKind, text string) {
	s.report(agent.Activity{Kind: kind, Text: text})
}

func (s *stream) report(activity agent.Activity) {
	if s.observe != nil {
		s.observe(activity)
	}
}
