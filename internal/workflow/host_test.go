package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
)

// fakeHost answers as a test says, and replays finished calls by key as an engine does.
type fakeHost struct {
	answer func(ctx context.Context, call AgentCall) (string, error) // by default, the prompt in capitals
	step   func(call StepCall) error
	budget Budget

	mu       sync.Mutex
	recorded map[string]json.RawMessage
	agents   []AgentCall // those that really ran
	steps    []StepCall
	notes    []string
}

func (h *fakeHost) Agent(ctx context.Context, call AgentCall) (json.RawMessage, error) {
	h.mu.Lock()
	result, replay := h.recorded[call.Key]
	if !replay {
		h.agents = append(h.agents, call)
	}
	h.mu.Unlock()
	if replay {
		return result, nil
	}
	said, err := strings.ToUpper(call.Prompt), error(nil)
	if h.answer != nil {
		said, err = h.answer(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	if call.Schema != nil {
		result, err = call.Schema.Accept(said)
	} else {
		result, err = json.Marshal(said)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recorded == nil {
		h.recorded = map[string]json.RawMessage{}
	}
	h.recorded[call.Key] = result
	return result, err
}

func (h *fakeHost) Step(_ context.Context, call StepCall) (json.RawMessage, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps = append(h.steps, call)
	if h.step != nil {
		if err := h.step(call); err != nil {
			return nil, err
		}
	}
	return json.Marshal(StepResult{ID: call.ID, Commit: strings.Repeat("c0ffee", 6), Attempts: 1})
}

func (h *fakeHost) Queue([]Call)       {}
func (h *fakeHost) Phase(title string) { h.notes = append(h.notes, "phase "+title) }
func (h *fakeHost) Log(text string)    { h.notes = append(h.notes, text) }
func (h *fakeHost) Budget() Budget     { return h.budget }

// Lines knows of files under src, each of 50 lines, and of anything above the root.
func (h *fakeHost) Lines(_ context.Context, path string) (int, bool, error) {
	return 50, strings.HasPrefix(path, "src/") || strings.HasPrefix(path, "../"), nil
}

func (h *fakeHost) Changes(context.Context, string) (*Changes, error) {
	return &Changes{Base: "aaaaaaa", Tip: "bbbbbbb", Files: make([]string, 11)}, nil
}

func inline(source string) Script { return Script{Name: "test", Origin: "test.js", Source: source} }

func (h *fakeHost) run(t *testing.T, script Script, args string) string {
	t.Helper()
	h.agents, h.steps = nil, nil
	result, err := Run(t.Context(), script, json.RawMessage(args), Limits{}, h)
	if err != nil {
		t.Fatal(err)
	}
	return string(result)
}

func (h *fakeHost) report(t *testing.T, script Script, args string) Report {
	t.Helper()
	result := h.run(t, script, args)
	report, ok := NewReport(script.Name, json.RawMessage(result))
	if !ok {
		t.Fatalf("no findings in %s", result)
	}
	return report
}

func same[T any](t *testing.T, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func mentions(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
