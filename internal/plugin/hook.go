package plugin

import (
	"encoding/json"
	"io"

	"belay/internal/problem"
)

// maxHookInput is far above a sub-agent's last message, which is the largest field.
const maxHookInput = 16 << 20

// SubagentEvent is the start or stop of one of Codex's own sub-agents.
type SubagentEvent struct {
	Event string `json:"hook_event_name"`
	Dir   string `json:"cwd"`
	Agent string `json:"agent_id"`
	Type  string `json:"agent_type"`
}

// ReadHook reads what Codex gives a hook. Its errors are never problem.Usage:
// Codex takes that exit code as an order to keep the sub-agent working.
func ReadHook(in io.Reader) (SubagentEvent, error) {
	var s SubagentEvent
	if err := json.NewDecoder(io.LimitReader(in, maxHookInput)).Decode(&s); err != nil {
		return s, problem.New(problem.Broken, "expected a Codex hook's JSON, of at most 16 MiB, on standard input: %w", err)
	}
	if s.Dir == "" || s.Agent == "" || s.Event != "SubagentStart" && s.Event != "SubagentStop" {
		return s, problem.New(problem.Broken, "this hook is for SubagentStart and SubagentStop, with cwd and agent_id")
	}
	return s, nil
}

// Started tells a start from a stop.
func (s SubagentEvent) Started() bool { return s.Event == "SubagentStart" }
