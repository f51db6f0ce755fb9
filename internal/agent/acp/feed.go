package acp

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
)

// feed turns the updates of one turn into activity and an answer.
type feed struct {
	dir string

	mu        sync.Mutex
	session   sdk.SessionId // empty outside a turn, as while the agent replays its history
	observe   func(agent.Activity)
	calls     map[sdk.ToolCallId]call
	usedTools bool
	message   strings.Builder
	messageID sdk.MessageId
}

func newFeed(dir string) *feed {
	return &feed{dir: dir, calls: map[sdk.ToolCallId]call{}}
}

func (f *feed) start(session sdk.SessionId, observe func(agent.Activity)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session, f.observe = session, observe
}

// finish gives the message that followed the last tool call. Earlier ones were progress.
func (f *feed) finish() (answer string, usedTools bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	answer = f.endMessage()
	f.session, f.observe = "", nil
	return answer, f.usedTools
}

func (f *feed) add(n sdk.SessionNotification) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.session == "" || n.SessionId != f.session {
		return
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		if id := u.AgentMessageChunk.MessageId; id != nil && *id != f.messageID {
			f.endMessage()
			f.messageID = *id
		}
		f.message.WriteString(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		f.endMessage()
		c := u.ToolCall
		f.progress(c.ToolCallId, c.Status, describe(c.Kind, c.Title, c.RawInput, c.Locations, c.Content))
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		f.progress(c.ToolCallId, value(c.Status), describe(value(c.Kind), value(c.Title), value(c.RawInput), value(c.Locations), value(c.Content)))
	case u.Plan != nil:
		items := make([]string, len(u.Plan.Entries))
		for i, entry := range u.Plan.Entries {
			items[i] = entry.Content
		}
		f.emit(agent.Activity{Kind: agent.Todo, Text: strings.Join(items, "\n")})
	}
}

func (f *feed) endMessage() string {
	message := f.message.String()
	f.message.Reset()
	if strings.TrimSpace(message) != "" {
		f.emit(agent.Activity{Kind: agent.Message, Text: message})
	}
	return message
}

func (f *feed) progress(id sdk.ToolCallId, status sdk.ToolCallStatus, news call) {
	f.usedTools = true
	c := f.calls[id].with(news)
	if !c.announced && status != "" && status != sdk.ToolCallStatusPending {
		c.announced = true
		if c.kind == sdk.ToolKindExecute {
			f.emit(agent.Activity{Kind: agent.Command, Text: cmp.Or(c.command, c.title)})
		} else if !c.edits() {
			f.emit(agent.Activity{Kind: agent.Tool, Text: c.title})
		}
	}
	f.calls[id] = c
	switch {
	case status == sdk.ToolCallStatusCompleted && c.edits():
		f.emit(agent.Activity{Kind: agent.Edit, Paths: f.relative(c.paths)})
		delete(f.calls, id)
	case status == sdk.ToolCallStatusCompleted, status == sdk.ToolCallStatusFailed:
		f.emit(agent.Activity{Kind: agent.Output, Text: c.output})
		delete(f.calls, id)
	}
}

// recall completes a permission request with what its tool call said earlier.
func (f *feed) recall(c sdk.ToolCallUpdate) call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[c.ToolCallId].with(describe(value(c.Kind), value(c.Title), value(c.RawInput), value(c.Locations), value(c.Content)))
}

func (f *feed) notice(text string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.emit(agent.Activity{Kind: agent.Notice, Text: text})
}

func (f *feed) emit(activity agent.Activity) {
	if f.observe != nil {
		f.observe(activity)
	}
}

func (f *feed) relative(paths []string) []string {
	out := make([]string, len(paths))
	for i, path := range paths {
		if rel, err := filepath.Rel(f.dir, path); err == nil {
			path = rel
		}
		out[i] = filepath.ToSlash(path)
	}
	return out
}
