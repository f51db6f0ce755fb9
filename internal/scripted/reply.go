package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The usage that each reply reports.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Reply is the model's answer to one request. The zero Reply ends the turn
// with no message.
type Reply struct {
	calls    []call
	messages []message
	failure  *failure
	delay    time.Duration
	hang     bool
	noUsage  bool
	quota    int
}

// call is a use of a tool. Its input is a JSON object, or free text.
type call struct {
	tool, input string
	freeform    bool
	namespace   string // of a tool that is called directly even in code mode
}

type message struct{ text, phase string }

// Say ends the turn with a message.
func Say(text string) Reply { return Reply{messages: []message{{text: text}}} }

// Comment is a message that is marked as progress, not as the answer.
func Comment(text string) Reply { return Reply{messages: []message{{text, "commentary"}}} }

// Aside sends the user a message without ending the turn.
func Aside(text string) Reply {
	return direct("functions", "send_message_to_user_async", `{"message":`+quote(text)+`}`)
}

// Spawn starts a sub-agent with no history.
func Spawn(name, task, model string) Reply {
	return direct("collaboration", "spawn_agent",
		fmt.Sprintf(`{"task_name":%s,"message":%s,"model":%s,"fork_turns":"none"}`, quote(name), quote(task), quote(model)))
}

// SpawnRole starts a sub-agent with no history, in one of the user's roles.
func SpawnRole(name, task, role string) Reply {
	return direct("collaboration", "spawn_agent",
		fmt.Sprintf(`{"task_name":%s,"message":%s,"agent_type":%s,"fork_turns":"none"}`, quote(name), quote(task), quote(role)))
}

func direct(namespace, tool, arguments string) Reply {
	return Reply{calls: []call{{namespace: namespace, tool: tool, input: arguments}}}
}

// Call uses any tool that takes a JSON object.
func Call(tool, arguments string) Reply {
	return Reply{calls: []call{{tool: tool, input: arguments}}}
}

// Shell runs a command, and waits up to half a minute for it.
func Shell(command string) Reply { return shell(command, 30*time.Second) }

// Background starts a command and leaves it running.
func Background(command string) Reply { return shell(command, 250*time.Millisecond) }

func shell(command string, wait time.Duration) Reply {
	return Call("exec_command", fmt.Sprintf(`{"cmd":%s,"yield_time_ms":%d}`, quote(command), wait.Milliseconds()))
}

// Patch writes a whole file with the patch tool. The file ends in a newline.
func Patch(path, content string) Reply {
	lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	return RawPatch("*** Add File: " + path + "\n+" + lines)
}

// RawPatch applies hunks in the patch tool's own format.
func RawPatch(hunks string) Reply {
	patch := "*** Begin Patch\n" + hunks + "\n*** End Patch"
	return Reply{calls: []call{{tool: "apply_patch", input: patch, freeform: true}}}
}

// Todo makes a to-do list with the plan tool.
func Todo(items ...string) Reply {
	steps := make([]string, len(items))
	for i, item := range items {
		steps[i] = `{"step":` + quote(item) + `,"status":"pending"}`
	}
	return Call("update_plan", `{"plan":[`+strings.Join(steps, ",")+`]}`)
}

// All makes one model step of several: their messages, then their tool calls,
// which in code mode are one script.
func All(replies ...Reply) Reply {
	var all Reply
	for _, r := range replies {
		all.calls = slices.Concat(all.calls, r.calls)
		all.messages = slices.Concat(all.messages, r.messages)
	}
	return all
}

// Steps gives the reply for the request's place in its turn. The last repeats.
func (r Request) Steps(replies ...Reply) Reply { return replies[min(r.Step, len(replies)-1)] }

// Hang answers nothing until Codex gives up the request.
func Hang() Reply { return Reply{hang: true} }

// After delays the reply.
func (r Reply) After(delay time.Duration) Reply {
	r.delay = delay
	return r
}

// NoUsage leaves out the token counts.
func (r Reply) NoUsage() Reply {
	r.noUsage = true
	return r
}

// Quota reports that this percentage of the plan's allowance is used, until an hour from now.
func (r Reply) Quota(percent int) Reply {
	r.quota = percent
	return r
}

// wait reports whether the client is still there once the reply is due.
func (r Reply) wait(ctx context.Context) bool {
	var due <-chan time.Time
	if !r.hang {
		due = time.After(r.delay)
	}
	select {
	case <-due:
		return true
	case <-ctx.Done():
		return false
	}
}

func (r Reply) write(w http.ResponseWriter, request Request, serial int64) {
	if r.failure != nil {
		r.failure.write(w)
		return
	}
	if r.quota > 0 {
		setAllowance(w, r.quota, time.Now().Add(time.Hour))
	}
	begin(w)
	for _, item := range r.items(request.codeMode, serial) {
		event(w, `{"type":"response.output_item.done","item":`+item+`}`)
	}
	usage := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}`, InputTokens, OutputTokens, InputTokens+OutputTokens)
	if r.noUsage {
		usage = "null"
	}
	event(w, `{"type":"response.completed","response":{"id":"r","usage":`+usage+`}}`)
}

func (r Reply) items(codeMode bool, serial int64) []string {
	var items []string
	for _, m := range r.messages {
		items = append(items, `{"type":"message","role":"assistant",`+optional("phase", m.phase)+
			`"content":[{"type":"output_text","text":`+quote(m.text)+`}]}`)
	}
	calls := r.calls
	if codeMode && len(calls) > 0 && calls[0].namespace == "" {
		calls = []call{script(calls)}
	}
	for i, c := range calls {
		kind, field := "function_call", "arguments"
		if c.freeform {
			kind, field = "custom_tool_call", "input"
		}
		items = append(items, fmt.Sprintf(`{"type":%q,"call_id":"c%d_%d",%s"name":%s,%q:%s}`,
			kind, serial, i, optional("namespace", c.namespace), quote(c.tool), field, quote(c.input)))
	}
	return items
}

func optional(key, value string) string {
	if value == "" {
		return ""
	}
	return quote(key) + ":" + quote(value) + ","
}

// script joins calls into the JavaScript that a code-mode model writes.
func script(calls []call) call {
	var code strings.Builder
	code.WriteString("// @exec: {\"yield_time_ms\": 60000}\n")
	for _, c := range calls {
		if c.freeform {
			c.input = quote(c.input)
		}
		fmt.Fprintf(&code, "text(await tools.%s(%s));\n", c.tool, c.input)
	}
	return call{tool: "exec", input: code.String(), freeform: true}
}

func begin(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	event(w, `{"type":"response.created","response":{"id":"r"}}`)
}

func event(w http.ResponseWriter, data string) { _, _ = fmt.Fprintf(w, "data: %s\n\n", data) }

func quote(s string) string {
	data, _ := json.Marshal(s) // a string always encodes
	return string(data)
}
