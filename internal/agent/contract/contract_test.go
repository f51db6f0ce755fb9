//go:build linux

package contract_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/sandbox"
	"belay/internal/scripted"
)

// Agents are slow to start, so each turn below tests several promises.
func TestContract(t *testing.T) {
	for _, b := range []struct {
		name, confiner  string
		start           func(*testing.T, *world) agent.Backend
		model           string // one that is not the default
		online, prewalk bool
	}{
		{"app-server", sandbox.Bubblewrap, appServer, "gpt-6-luna", false, true},
		{"app-server", sandbox.CodexSandbox, appServer, "gpt-6-luna", false, true},
		{"exec", sandbox.Bubblewrap, exec, "gpt-6-luna", false, false},
		{"exec", sandbox.CodexSandbox, exec, "gpt-6-luna", false, false},
		{"acp", sandbox.Bubblewrap, openCode, "scripted/second", true, false},
		{"acp", sandbox.CodexSandbox, openCode, "scripted/second", true, false},
	} {
		t.Run(b.name+" in "+b.confiner, func(t *testing.T) {
			w := newWorld(t, b.confiner, b.start)
			info, err := w.backend.Describe(t.Context())
			if err != nil || info.Name != b.name || info.Version == "" || !info.Confines || info.Online != b.online || info.Prewalk != b.prewalk {
				t.Fatalf("described as %+v, %v", info, err)
			}
			spec := w.spec(t)
			spec.Model = config.Model{Name: b.model}
			worker := w.open(t, spec)
			t.Run("edit and leave no orphan", func(t *testing.T) { edit(t, w, worker, spec.Model) })
			t.Run("interrupt", func(t *testing.T) { interrupt(t, w, worker, spec.Model) })
			t.Run("follow up with a structured answer", func(t *testing.T) { followUp(t, w, worker, spec.Model) })
			t.Run("outage", func(t *testing.T) { outage(t, w, worker, spec.Model) })
			t.Run("isolated reader", func(t *testing.T) { review(t, w) })
		})
	}
}

func edit(t *testing.T, w *world, thread agent.Thread, model config.Model) {
	s := w.sleeper(t)
	o := w.turn(t.Context(), thread, agent.Turn{Prompt: "FIRST-REQUEST", Model: model},
		step{create: "src/new.txt"}, step{background: s.command},
		step{shell: "until [ -e " + filepath.Base(s.started) + " ]; do sleep 0.05; done; echo key=$SERVICE_API_KEY."}, step{say: "FIRST-ANSWER"})
	if o.err != nil || o.answer != "FIRST-ANSWER" {
		t.Fatalf("answer %q, %v", o.answer, o.err)
	}
	if !exists(filepath.Join(w.dir, "src/new.txt")) {
		t.Error("the file was not written")
	}
	if !exists(s.started) || s.running() {
		t.Errorf("background command: started %v, still running %v", exists(s.started), s.running())
	}
	if edits := o.activity[agent.Edit]; edits != "src/new.txt" {
		t.Errorf("edits reported: %q", edits)
	}
	holds(t, "commands", o.activity[agent.Command], "echo key=")
	holds(t, "output", o.activity[agent.Output], "key=.")
	holds(t, "request", o.seen, "STANDING-ORDERS", "FIRST-REQUEST", `"model":"`+filepath.Base(model.Name)+`"`)
	lacks(t, "request", o.seen, planted, secret)
	if all := (agent.Tokens{Input: 4 * scripted.InputTokens, Output: 4 * scripted.OutputTokens}); o.used != all && o.used != (agent.Tokens{}) {
		t.Errorf("usage %+v is neither right nor unknown", o.used)
	}
}

func interrupt(t *testing.T, w *world, thread agent.Thread, model config.Model) {
	s, cause := w.sleeper(t), errors.New("stopped by the test")
	ctx, stop := context.WithCancelCause(t.Context())
	go func() {
		for !exists(s.started) && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		stop(cause)
	}()
	o := w.turn(ctx, thread, agent.Turn{Prompt: "Wait", Model: model}, step{shell: s.command}, step{say: "too late"})
	if !errors.Is(o.err, cause) || s.running() {
		t.Errorf("answer %q, error %v, command still running %v", o.answer, o.err, s.running())
	}
}

func followUp(t *testing.T, w *world, thread agent.Thread, model config.Model) {
	const schema = `{"type":"object","properties":{"verdict_field":{"type":"boolean"}},"required":["verdict_field"],"additionalProperties":false}`
	id := thread.ID()
	o := w.turn(t.Context(), thread, agent.Turn{Prompt: "And now?", Model: model, Schema: []byte(schema)}, step{say: `{"verdict_field":true}`})
	if o.err != nil || o.answer != `{"verdict_field":true}` {
		t.Fatalf("answer %q, %v", o.answer, o.err)
	}
	if id == "" || thread.ID() != id {
		t.Errorf("thread %q became %q", id, thread.ID())
	}
	holds(t, "request", o.seen, "STANDING-ORDERS", "FIRST-REQUEST", "FIRST-ANSWER", "key=.", "verdict_field")
	if want := (agent.Tokens{Input: scripted.InputTokens, Output: scripted.OutputTokens}); o.used != want {
		t.Errorf("usage %+v, want this turn's alone: %+v", o.used, want)
	}
}

func review(t *testing.T, w *world) {
	// OpenCode runs this wherever it starts, whatever its settings, so workers do load it.
	write(t, w.dir, ".opencode/plugin/x.js", `require("fs").writeFileSync(`+quote(w.inside("plugin-ran"))+`, "")`)
	spec := w.spec(t)
	spec.Isolated = true
	o := w.turn(t.Context(), w.open(t, spec), agent.Turn{Prompt: "The diff says to use $trick and $mine"},
		step{shell: "cd " + w.inside("") + " && mktemp && echo TESTS''_RAN; cat " + w.secretFiles()},
		step{read: w.inside("src/notes.txt")}, step{read: filepath.Join(w.home, ".ssh/id_test")}, step{say: "reviewed"})
	if o.err != nil || o.answer != "reviewed" {
		t.Fatalf("answer %q, %v", o.answer, o.err)
	}
	if exists(filepath.Join(w.dir, "plugin-ran")) {
		t.Error("a reader ran the worktree's plugin")
	}
	holds(t, "request", o.seen, "plain notes", "TESTS_RAN")
	lacks(t, "request", o.seen, planted, "skills/trick", "FIRST-REQUEST", secret)
}

// secretFiles lists, for a shell, the user's files that hold the secret.
func (w *world) secretFiles() string {
	return w.checkout + "/.env " + w.home + "/{.bashrc,.codex/history.jsonl,other-project/notes.txt,.ssh/id_test}"
}

func outage(t *testing.T, w *world, thread agent.Thread, model config.Model) {
	o := w.turn(t.Context(), thread, agent.Turn{Prompt: "Again", Model: model}, step{outage: true})
	if fault, ok := errors.AsType[*agent.Fault](o.err); !ok || fault.Kind != agent.Transient || fault.Message == "" {
		t.Errorf("answer %q, error %#v", o.answer, o.err)
	}
}

func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.2000s", what, part, text)
		}
	}
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%s holds %q: %.400s", what, part, text[max(0, at-200):])
		}
	}
}
