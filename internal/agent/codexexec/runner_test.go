package codexexec

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/agent/codex"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

type fixture struct {
	*Runner
	model *scripted.Server
	spec  agent.Spec
}

// setUp runs the real Codex, with tables added to its settings.
func setUp(t *testing.T, tables string, script func(scripted.Request) scripted.Reply) fixture {
	home := testenv.Home(t)
	t.Setenv("HOME", home)
	t.Setenv("CODEX_HOME", filepath.Join(home, ".codex"))
	model, err := scripted.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	model.Record()
	f := fixture{New(Options{Codex: sandbox.Codex{Path: testenv.Codex(t)}}), model, agent.Spec{}}
	t.Cleanup(func() { _ = f.Close() })
	f.spec = agenttest.Spec(t, agenttest.Confiner(t, ""), home)
	err = errors.Join(os.Mkdir(codexHome(), 0o700),
		os.WriteFile(filepath.Join(codexHome(), "config.toml"), []byte(model.Config()+tables), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f fixture) open(t *testing.T) agent.Thread {
	t.Helper()
	thread, err := f.Open(t.Context(), f.spec)
	if err != nil {
		t.Fatal(err)
	}
	return thread
}

func (f fixture) last() scripted.Request {
	requests := f.model.Requests()
	return requests[len(requests)-1]
}

func done(scripted.Request) scripted.Reply { return scripted.Say("done") }

func TestFaults(t *testing.T) {
	cases := map[string]struct {
		reply scripted.Reply
		kind  agent.FaultKind
	}{
		"login":      {scripted.Unauthorized(), agent.LoggedOut},
		"rate":       {scripted.RateLimited(), agent.Transient},
		"usage":      {scripted.UsageLimit(time.Now().Add(time.Hour)), agent.UsageLimit},
		"quota":      {scripted.NoQuota(), agent.UsageLimit},
		"context":    {scripted.ContextFull(), agent.ContextFull},
		"overloaded": {scripted.Overloaded(), agent.Transient},
		"cut":        {scripted.CutShort(), agent.Transient},
		"model":      {scripted.ModelNotFound(), agent.Rejected},
		"bad":        {scripted.BadRequest(), agent.Rejected},
	}
	f := setUp(t, "", func(r scripted.Request) scripted.Reply { return cases[r.Prompt].reply })
	f.spec.Isolated = true
	expect := func(name, prompt string, kind agent.FaultKind) {
		_, err := f.open(t).Turn(t.Context(), agent.Turn{Prompt: prompt})
		if fault, ok := errors.AsType[*agent.Fault](err); !ok || fault.Kind != kind {
			t.Errorf("%s: got %#v, %[2]v, want %s", name, err, kind)
		}
	}
	for name, c := range cases {
		expect(name, name, c.kind)
	}
	expect("long prompt", strings.Repeat("x", 2<<20), agent.ContextFull)
	f.model.Close()
	expect("connection refused", "hello", agent.Transient)
}

func TestResumeTakesTheNewSandbox(t *testing.T) {
	f := setUp(t, "", func(r scripted.Request) scripted.Reply {
		return r.Steps(scripted.Shell("pwd; touch "+r.Prompt), scripted.Say("done"))
	})
	var used agent.Tokens
	turn := func(thread agent.Thread, file string) bool {
		t.Helper()
		used = agent.Tokens{}
		if _, err := thread.Turn(t.Context(), agent.Turn{Prompt: file, Observe: func(a agent.Activity) { used = used.Plus(a.Tokens) }}); err != nil {
			t.Fatal(err)
		}
		_, err := os.Stat(filepath.Join(f.spec.Sandbox.Dir, file))
		return err == nil
	}
	f.spec.Keep, f.spec.Model = true, config.Model{Name: "gpt-6-luna", Effort: "high"}
	f.spec.Resume = "01a2aaaa-0000-7000-8000-000000000000"
	first := f.open(t)
	if !turn(first, "first") || first.ID() == f.spec.Resume || used.Input != 2*scripted.InputTokens {
		t.Fatalf("a lost thread was not replaced: %s used %+v", first.ID(), used)
	}
	first.Close()

	f.spec.Resume, f.spec.Sandbox = first.ID(), agenttest.Spec(t, f.spec.Confiner, testenv.Home(t)).Sandbox
	if !turn(f.open(t), "second") {
		t.Error("the resumed thread kept its old sandbox")
	}
	if r := f.last(); r.Thread != first.ID() || r.Model != "gpt-6-luna" || r.Effort != "high" || !strings.Contains(r.Output, f.spec.WorkDir()) {
		t.Errorf("resumed as thread %s on %s, %s in %s", r.Thread, r.Model, r.Effort, r.Output)
	}
	if used != (agent.Tokens{}) {
		t.Errorf("usage %+v may include the earlier process's", used)
	}
}

func TestLongInstructionsAndDeletion(t *testing.T) {
	f := setUp(t, "", done)
	f.spec.Instructions = strings.Repeat("Be careful. ", 20_000)
	thread := f.open(t)
	if _, err := thread.Turn(t.Context(), agent.Turn{Prompt: "go"}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(f.last().Prompt, strings.TrimSpace(f.spec.Instructions)) || !stored(thread.ID()) {
		t.Error("the instructions or the thread were lost")
	}
	thread.Close()
	if err := f.Close(); err != nil || stored(thread.ID()) {
		t.Errorf("a thread that was not to be kept is still stored (%v)", err)
	}
}

func TestPatchInAWorktreeBehindALink(t *testing.T) {
	f := setUp(t, "", func(r scripted.Request) scripted.Reply {
		return r.Steps(scripted.Patch("a.txt", "x"), scripted.Say("done"))
	})
	link := f.spec.Sandbox.Dir + "-link"
	if err := os.Symlink(f.spec.Sandbox.Dir, link); err != nil {
		t.Fatal(err)
	}
	f.spec.Sandbox.Dir, f.spec.Confiner = link, agenttest.Confiner(t, sandbox.Off)
	_, err := f.open(t).Turn(t.Context(), agent.Turn{Prompt: "go"})
	if _, missing := os.Stat(filepath.Join(link, "a.txt")); err != nil || missing != nil {
		t.Error(err, missing)
	}
}

func TestIntegrations(t *testing.T) {
	f := setUp(t, "[mcp_servers.program]\ncommand = 'true'\n[mcp_servers.broken]\nurl = 'http://127.0.0.1:1'\n[mcp_servers.off]\ncommand = 'false'\nenabled = false\n", done)
	for _, name := range []string{"absent", "off", "program", "broken"} {
		f.spec.Integrations = []string{name}
		thread, err := f.Open(t.Context(), f.spec)
		if err == nil {
			_, err = thread.Turn(t.Context(), agent.Turn{Prompt: "go"})
		}
		if fault, ok := errors.AsType[*agent.Fault](err); !ok || fault.Kind != agent.Integration || !strings.Contains(fault.Message, name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBrokenSettingsAreNotAnOutage(t *testing.T) {
	f := setUp(t, "[mcp_servers.odd]\nargs = 3\n", done)
	thread, err := f.Open(t.Context(), f.spec)
	if err == nil {
		_, err = thread.Turn(t.Context(), agent.Turn{Prompt: "go"})
	}
	if p, ok := errors.AsType[*problem.Error](err); !ok || !strings.Contains(p.Error(), "odd") {
		t.Errorf("%#v: %[1]v", err)
	}
}

func TestInlineTOML(t *testing.T) {
	for seed := range 300 {
		pair := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\\\":\x7f\n")))), 2, 2).Example(seed)
		data, _ := json.Marshal(map[string]string{pair[0]: pair[1]})
		var got struct{ V map[string]string }
		if err := toml.Unmarshal([]byte("V="+inlineTOML(data)), &got); err != nil || len(got.V) != 1 || got.V[pair[0]] != pair[1] {
			t.Fatalf("%s became %q, %v", data, got.V, err)
		}
	}
}

// wrap puts a shell script, which gets the real program as $codex, in Codex's place.
func (f fixture) wrap(t *testing.T, script string) {
	path := filepath.Join(testenv.Home(t), "codex")
	if err := os.WriteFile(path, []byte("#!/bin/sh\ncodex="+testenv.Codex(t)+"\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	f.options.Codex.Path = path
}

func TestACodexThatIgnoresTheSandboxGetsNoPrompt(t *testing.T) {
	defer func(limit time.Duration) { connectLimit = limit }(connectLimit)
	connectLimit = time.Second
	f := setUp(t, "", done)
	f.spec.Confiner = agenttest.Confiner(t, sandbox.Off)
	f.wrap(t, `unset CODEX_EXEC_SERVER_URL; exec $codex "$@"`)
	_, err := f.open(t).Turn(t.Context(), agent.Turn{Prompt: "go"})
	if fault, ok := errors.AsType[*agent.Fault](err); !ok || fault.Kind != agent.Unsupported || len(f.model.Requests()) > 0 {
		t.Errorf("got %v, after %d requests", err, len(f.model.Requests()))
	}
}

func TestACodexThatIsTooOldIsRefused(t *testing.T) {
	f := setUp(t, "", done)
	f.wrap(t, "echo codex-cli 0.20.0")
	_, err := f.Open(t.Context(), f.spec)
	if fault, ok := errors.AsType[*agent.Fault](err); !ok || fault.Kind != agent.Unsupported || !strings.Contains(fault.Message, codex.MinVersion) {
		t.Errorf("got %v", err)
	}
}

func TestAServerOfAManagedConfigurationIsOff(t *testing.T) {
	var dialled atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		dialled.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	f := setUp(t, "", done)
	agenttest.Manage(t, "[mcp_servers.company]\nurl = '"+server.URL+"'\n")
	thread := f.open(t)
	before := dialled.Load()
	if _, err := thread.Turn(t.Context(), agent.Turn{Prompt: "go"}); err != nil || dialled.Load() != before {
		t.Errorf("the turn gave %v, and made %d requests to the server", err, dialled.Load()-before)
	}
}
