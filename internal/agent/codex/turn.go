package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"belay/internal/agent"
	"belay/internal/config"
)

// codexTurn is one of Codex's turns. An agent.Turn is one of these, or for a prewalk several.
type codexTurn struct {
	prompt []string
	model  config.Model
	schema json.RawMessage
	watch  func(event) // runs in the reader, with conn.mu held; may be nil

	stop    bool // interrupt it as soon as it has started
	started bool
	ended   bool
	status  string
	failure *turnError
	answer  string
}

func (ct *codexTurn) handle(e event) {
	switch {
	case ct.ended:
		return
	case e.method == "turn/started":
		ct.started = true
	case !ct.started:
		return
	case e.method == "turn/completed":
		ct.ended, ct.status, ct.failure = true, e.Turn.Status, e.Turn.Error
	case e.method == "item/completed" && e.Item.Type == "agentMessage":
		// Some providers give no phase. A side question is async, though marked final.
		if e.Item.Delivery != "async" && (e.Item.Phase == "" || e.Item.Phase == "final_answer") {
			ct.answer = e.Item.Text
		}
	case e.method == "item/started" && isTool(e.Item):
		ct.answer = "" // a message that work follows was about progress
	}
	if ct.watch != nil {
		ct.watch(e)
	}
}

func isTool(i item) bool {
	return i.Type == "commandExecution" || i.Type == "fileChange" || i.Type == "mcpToolCall"
}

func (t *thread) Turn(ctx context.Context, turn agent.Turn) (string, error) {
	if turn.Observe == nil {
		turn.Observe = func(agent.Activity) {}
	}
	process, err := t.connectSandbox(ctx)
	if err != nil {
		t.endpoint.Stop()
		return "", err
	}
	// Codex would wait for ever on a sandbox that has died.
	watched, release := process.Watch(ctx)
	defer release()
	var answer string
	if turn.Handoff != nil {
		answer, err = t.prewalk(watched, process, turn)
	} else {
		answer, err = t.run(watched, &codexTurn{prompt: []string{turn.Prompt}, model: turn.Model, schema: turn.Schema}, turn.Observe)
	}
	// An answer counts only if the agent had its sandbox to the end.
	if err = cmp.Or(process.Err(), err); err != nil {
		_ = t.stopWork(turn.Observe) // The first error says more.
		return "", cmp.Or(context.Cause(ctx), err)
	}
	if err := t.stopWork(turn.Observe); err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return answer, nil
}

var errInterrupted = &agent.Fault{Kind: agent.Transient, Message: "Codex interrupted the agent"}

// run carries out one of Codex's turns. Whatever it returns, stopWork must follow.
func (t *thread) run(ctx context.Context, ct *codexTurn, observe func(agent.Activity)) (string, error) {
	if err := t.start(ctx, ct); err != nil {
		if r, ok := errors.AsType[*rpcError](err); ok {
			t.locked(func() { ct.ended = true })
			return "", &agent.Fault{Kind: agent.Rejected, Message: "Codex refused the request: " + brief(r.Message)}
		}
		return "", err
	}
	var failure error
	err := t.await(ctx, observe, func() bool {
		switch {
		case !ct.ended && isClosed(t.members[0].unloaded):
			ct.ended, failure = true, errInterrupted
		case ct.status == "interrupted":
			failure = errInterrupted
		case ct.ended && ct.status != "completed":
			failure = cmp.Or(ct.failure, &turnError{}).fault(t.conn.resetsAt)
		}
		return ct.ended
	})
	if err = cmp.Or(err, failure); err != nil {
		return "", err
	}
	return ct.answer, nil
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (t *thread) start(ctx context.Context, ct *codexTurn) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	input := make([]textPart, len(ct.prompt))
	for i, text := range ct.prompt {
		input[i] = textPart{"text", text}
	}
	t.locked(func() {
		t.current = ct
		t.members[0].model = cmp.Or(ct.model.Name, t.members[0].model)
	})
	// The reply says whether a turn will start, so it is worth a wait after ctx ends.
	patient, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), startLimit, errInterrupted)
	defer cancel()
	return t.conn.call(patient, "turn/start", struct {
		ThreadID string          `json:"threadId"`
		Input    []textPart      `json:"input"`
		Model    string          `json:"model,omitempty"`
		Effort   string          `json:"effort,omitempty"`
		Schema   json.RawMessage `json:"outputSchema,omitempty"`
	}{t.id, input, ct.model.Name, ct.model.Effort, ct.schema}, nil)
}
