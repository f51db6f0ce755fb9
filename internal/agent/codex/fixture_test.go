package codex

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

// fixture is the real Codex in a private home, on a scripted model.
type fixture struct {
	testing.TB
	*Server
	model    *scripted.Server
	home     string
	options  Options
	confiner sandbox.Confiner
}

type script = func(scripted.Request) scripted.Reply

func steps(replies ...scripted.Reply) script {
	return func(r scripted.Request) scripted.Reply { return r.Steps(replies...) }
}

// start runs Codex with the user's settings: top-level keys, then tables.
func start(t testing.TB, reply script, keys, tables string) *fixture {
	t.Helper()
	model, err := scripted.Start(reply)
	must(t, err)
	t.Cleanup(model.Close)
	model.Record()
	f := &fixture{TB: t, model: model, home: testenv.Home(t), confiner: agenttest.Confiner(t, "")}
	f.configure(keys, tables)
	f.options.Codex = sandbox.Codex{Path: testenv.Codex(t), Env: []string{"HOME=" + f.home, "CODEX_HOME=" + filepath.Dir(f.configPath())}}
	f.restart()
	return f
}

func (f *fixture) configPath() string { return filepath.Join(f.home, ".codex", "config.toml") }

func (f *fixture) restart() {
	if f.Server != nil {
		must(f, f.Close())
	}
	server := New(f.options)
	f.Cleanup(func() { _ = server.Close() })
	f.Server = server
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) write(path, content string) {
	f.Helper()
	must(f, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f, os.WriteFile(path, []byte(content), 0o700))
}

func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

// worker describes a thread in a new worktree. All of a fixture's threads have the same checkout.
func (f *fixture) worker() agent.Spec {
	f.Helper()
	return agenttest.Spec(f, f.confiner, f.home)
}

func (f *fixture) reviewer() agent.Spec {
	spec := f.worker()
	spec.Isolated = true
	return spec
}

func (f *fixture) open(spec agent.Spec) agent.Thread {
	f.Helper()
	thread, err := f.Open(f.Context(), spec)
	must(f, err)
	return thread
}

// outcome is all that a turn gave.
type outcome struct {
	answer     string
	err        error
	activities []agent.Activity
}

func take(ctx context.Context, thread agent.Thread, turn agent.Turn) (o outcome) {
	observe := turn.Observe
	turn.Observe = func(a agent.Activity) {
		o.activities = append(o.activities, a)
		if observe != nil {
			observe(a)
		}
	}
	o.answer, o.err = thread.Turn(ctx, turn)
	return o
}

// ask takes a turn that must succeed.
func (f *fixture) ask(thread agent.Thread, prompt string) outcome {
	f.Helper()
	o := take(f.Context(), thread, agent.Turn{Prompt: prompt})
	must(f, o.err)
	return o
}

func (o outcome) of(kind agent.ActivityKind) []agent.Activity {
	return slices.DeleteFunc(slices.Clone(o.activities), func(a agent.Activity) bool { return a.Kind != kind })
}

func (o outcome) text(kind agent.ActivityKind) string {
	var all strings.Builder
	for _, a := range o.of(kind) {
		all.WriteString(a.Text + "\n")
	}
	return all.String()
}

// requests counts model requests by the usage reported for them.
func (o outcome) requests() map[string]int64 {
	counts := map[string]int64{}
	for _, a := range o.of(agent.Used) {
		counts[a.Model] += a.Tokens.Total() / (scripted.InputTokens + scripted.OutputTokens)
	}
	return counts
}

func (f *fixture) received(thread agent.Thread) []scripted.Request {
	return slices.DeleteFunc(f.model.Requests(), func(r scripted.Request) bool { return r.Thread != thread.ID() })
}

func (f *fixture) last(thread agent.Thread) scripted.Request {
	all := f.received(thread)
	return all[len(all)-1]
}

func faultKind(err error) agent.FaultKind {
	if fault, ok := errors.AsType[*agent.Fault](err); ok {
		return fault.Kind
	}
	return ""
}

func has(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from %.1500q", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, bad := range unwanted {
		if at := strings.Index(text, bad); at >= 0 {
			t.Errorf("%q is in %.400q", bad, text[max(0, at-150):])
		}
	}
}

// configure writes the user's settings, in which {home} stands for their home.
func (f *fixture) configure(keys, tables string) {
	f.write(f.configPath(), strings.ReplaceAll(keys+"\n"+f.model.Config()+tables, "{home}", f.home))
}

func eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}
