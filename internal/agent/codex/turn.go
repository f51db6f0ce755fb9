package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"belay/internal/agent"
	"belay/internal/config"
)

// leg is one of Codex's turns. An agent.Turn is one leg, or for a prewalk several.
type leg struct {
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

func (l *leg) handle(e event) {
	switch {
	case l.ended:
		return
	case e.method == "turn/started":
		l.started = true
	case !l.started:
		return
	case e.method == "turn/completed":
		l.ended, l.status, l.failure = true, e.Turn.Status, e.Turn.Error
	case e.method == "item/completed" && e.Item.Type == "agentMessage":
		// Some providers give no phase. A side question is async, though marked final.
		if e.Item.Delivery != "async" && (e.Item.Phase == "" || e.Item.Phase == "final_answer") {
			l.answer = e.Item.Text
		}
	case e.method == "item/started" && isTool(e.Item):
		l.answer = "" // a message that work follows was about progress
	}
	if l.watch != nil {
		l.watch(e)
	}
}

func isTool(i item) bool {
	return i.Type == "commandExecution" || i.Type == "fileChange" || i.Type == "mcpToolCall"
}

func (t *thread) Turn(ctx context.Context, turn agent.Turn) (string, error) {
	if turn.Observe == nil {
		turn.Observe = func(agent.Activity) {}
	}
	var answer string
	var err error
	if turn.Handoff != nil {
		answer, err = t.prewalk(ctx, turn)
	} else {
		answer, err = t.run(ctx, &leg{prompt: []string{turn.Prompt}, model: turn.Model, schema: turn.Schema}, turn.Observe)
	}
	if err = cmp.Or(err, t.settle(turn.Observe)); err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return answer, nil
}

var errInterrupted = &agent.Fault{Kind: agent.Transient, Message: "Codex interrupted the agent"}

// run carries out a leg. Whatever it returns, the thread must be settled later.
func (t *thread) run(ctx context.Context, l *leg, observe func(agent.Activity)) (string, error) {
	if err := t.start(ctx, l); err != nil {
		if r, ok := errors.AsType[*refusal](err); ok {
			t.locked(func() { l.ended = true })
			return "", &agent.Fault{Kind: agent.Rejected, Message: "Codex refused the request: " + brief(r.Message)}
		}
		return "", err
	}
	var failure error
	err := t.await(ctx, observe, func() bool {
		switch {
		case !l.ended && isClosed(t.members[0].unloaded):
			l.ended, failure = true, errInterrupted
		case l.status == "interrupted":
			failure = errInterrupted
		case l.ended && l.status != "completed":
			failure = cmp.Or(l.failure, &turnError{}).fault(t.conn.resetsAt)
		}
		return l.ended
	})
	if err = cmp.Or(err, failure); err != nil {
		return "", err
	}
	return l.answer, nil
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// place is where a turn's commands run, which Codex calls an environment.
type place struct {
	ID    string   `json:"environmentId"`
	Cwd   string   `json:"cwd"`
	Roots []string `json:"runtimeWorkspaceRoots"`
}

func parts(kind string, texts []string) []textPart {
	all := make([]textPart, len(texts))
	for i, s := range texts {
		all[i] = textPart{kind, s}
	}
	return all
}

func (t *thread) start(ctx context.Context, l *leg) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case t.conn.starting <- struct{}{}:
		defer func() { <-t.conn.starting }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	input := parts("text", l.prompt)
	if t.injects {
		input = input[:0]
		if err := t.inject(ctx, l.prompt); err != nil {
			return err
		}
	}
	t.locked(func() {
		t.leg = l
		t.members[0].model = cmp.Or(l.model.Name, t.members[0].model)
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
		Places   []place         `json:"environments"`
	}{t.id, input, l.model.Name, l.model.Effort, l.schema, []place{{"local", t.dir, []string{t.dir}}}}, nil)
}
