package acp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// backend gives the test a home of its own. Most tests leave the sandbox to the contract test.
func backend(t *testing.T, command ...string) *Agent {
	t.Setenv("HOME", testenv.Home(t))
	for _, name := range []string{"CACHE", "CONFIG", "DATA", "STATE"} {
		t.Setenv("XDG_"+name+"_HOME", "")
	}
	a := New(Options{Command: command, ScratchDir: t.TempDir(), Confiner: func(context.Context) (sandbox.Confiner, error) {
		return agenttest.Confiner(t, sandbox.Off), nil
	}})
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func unconfined(t *testing.T) agent.Spec {
	spec := agenttest.Spec(t, agenttest.Confiner(t, sandbox.Off), t.TempDir())
	spec.Instructions = "standing orders"
	return spec
}

func open(t *testing.T, worker bool) agent.Thread {
	t.Helper()
	a, spec := backend(t, os.Args[0], "agent"), unconfined(t)
	spec.Isolated = !worker
	thread, err := a.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(thread.Close)
	return thread
}

func TestDescribe(t *testing.T) {
	info, err := backend(t, os.Args[0], "agent").Describe(t.Context())
	if err != nil || info.Provider != "Fake" || info.Version != "7" || info.Default.Name != "small" || !info.Confines || !info.Online {
		t.Errorf("%+v, %v", info, err)
	}
	for want, command := range map[string][]string{
		"needs the command": nil,
		"not a program":     {"no-such-agent"},
		"not logged in":     {os.Args[0], "agent", "logged-out"},
		"unknown flag":      {"sh", "-c", "echo unknown flag >&2; exit 2"},
	} {
		_, err := backend(t, command...).Describe(t.Context())
		if p, ok := errors.AsType[*problem.Error](err); !ok || len(p.Next) == 0 || !strings.Contains(p.Error(), want) {
			t.Errorf("%v: got %v, want %q and a next command", command, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	thread := open(t, true)
	for _, c := range []struct {
		turn agent.Turn
		kind agent.FaultKind
		says string
	}{
		{agent.Turn{Prompt: "do:crash"}, agent.Transient, "out of cheese"},
		{agent.Turn{Prompt: "do:stop refusal"}, agent.Rejected, "refused"},
		{agent.Turn{Prompt: "do:stop max_tokens"}, agent.Transient, "limit"},
		{agent.Turn{Prompt: `do:fail {"code":-32000,"message":"who?"}`}, agent.LoggedOut, "pass_env"},
		{agent.Turn{Prompt: `do:fail {"code":-32603,"message":"long","data":{"errorName":"ContextOverflowError"}}`}, agent.ContextFull, "long"},
		{agent.Turn{Prompt: "do:echo", Model: config.Model{Name: "huge"}}, agent.Rejected, "choose from small"},
		{agent.Turn{Prompt: "do:echo", Model: config.Model{Effort: "high"}}, agent.Rejected, "no choice of effort"},
		{agent.Turn{Handoff: &agent.Handoff{}}, agent.Rejected, "prewalk"},
	} {
		_, err := thread.Turn(t.Context(), c.turn)
		if fault, ok := errors.AsType[*agent.Fault](err); !ok || fault.Kind != c.kind || !strings.Contains(fault.Message, c.says) {
			t.Errorf("%+v: got %#v, want %s and %q", c.turn, err, c.kind, c.says)
		}
	}
}

func TestAgentThatCannotResumeIsToldTheHistory(t *testing.T) {
	thread := open(t, true)
	if _, err := thread.Turn(t.Context(), agent.Turn{Prompt: "the first job do:ask edit"}); err != nil {
		t.Fatal(err)
	}
	prompt, err := thread.Turn(t.Context(), agent.Turn{Prompt: "do:echo", Schema: []byte(`{"type":"object"}`)})
	for _, part := range []string{"standing orders", "the first job", "\nyes\n", `{"type":"object"}`} {
		if !strings.Contains(prompt, part) {
			t.Errorf("the prompt lacks %q: %s, %v", part, prompt, err)
		}
	}
}

func TestResumesOnlyInTheSameDirectory(t *testing.T) {
	t.Setenv("FAKE_REMEMBERS", "1")
	a, dir, id := backend(t, os.Args[0], "agent"), t.TempDir(), ""
	for i, c := range []struct {
		dir     string
		resumed bool
	}{{dir, false}, {dir, true}, {t.TempDir(), false}} {
		spec := unconfined(t)
		spec.Resume, spec.Sandbox.Dir = id, c.dir
		thread, err := a.Open(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		prompt, err := thread.Turn(t.Context(), agent.Turn{Prompt: "do:echo"})
		if err != nil || (thread.ID() == id) != c.resumed || strings.Contains(prompt, "standing orders") == c.resumed {
			t.Errorf("open %d: %q became %q, with prompt %q, %v", i, id, thread.ID(), prompt, err)
		}
		id = thread.ID()
	}
}

func TestAnswerIsTheWholeLastMessage(t *testing.T) {
	answer, err := open(t, false).Turn(t.Context(), agent.Turn{Prompt: "do:flood", Observe: func(a agent.Activity) {
		if a.Kind == agent.Used {
			t.Error("usage was invented")
		}
		time.Sleep(100 * time.Millisecond) // the agent gets far ahead
	}})
	if err != nil || answer != strings.Repeat("x", 3000) {
		t.Errorf("%d bytes, %v", len(answer), err)
	}
}

func TestAReaderMayOnlyReadAndRunCommands(t *testing.T) {
	thread := open(t, false)
	for kind, want := range map[string]string{"read": "yes", "edit": "no", "execute": "yes", "other": "no"} {
		if got, err := thread.Turn(t.Context(), agent.Turn{Prompt: "do:ask " + kind}); got != want {
			t.Errorf("%s: got %q, %v", kind, got, err)
		}
	}
}

func TestAWorkerFetchesOnlyWithTheNetwork(t *testing.T) {
	for _, network := range []bool{false, true} {
		spec := agent.Spec{Sandbox: sandbox.Policy{Network: network}}
		if reason := whyRefused(spec, call{kind: sdk.ToolKindFetch}); (reason == "") != network {
			t.Errorf("with network %v: refusal %q", network, reason)
		}
	}
}

func TestSettingsNames(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/opencode acp":                        "opencode",
		"npx -y @zed-industries/claude-code-acp@0.1.2": "claude-code-acp claude",
		"env A=b node /opt/gemini.js --acp":            "gemini",
		"node ..":                                      "",
	} {
		if got := strings.Join(settingsNames(strings.Fields(command)), " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAnAgentHasItsLoginAndCannotChangeItsSettings(t *testing.T) {
	a := backend(t, os.Args[0], "agent")
	home, name := os.Getenv("HOME"), settingsNames(a.options.Command)[0]
	files := map[string]string{
		".config/NAME/settings.json": "SETTINGS", ".config/NAME/plugin/a.js": "PLUGIN", ".local/share/NAME/auth.json": "LOGIN", ".NAME.json": "DOTFILE",
		".local/share/NAME/sessions.db": "PRIVATE", ".NAME/history.jsonl": "PRIVATE", ".NAME/projects/p.json": "PRIVATE",
		".config/NAME/denied.json": "PRIVATE", ".config/other/settings.json": "PRIVATE",
	}
	paths := ""
	for path, content := range files {
		path = strings.ReplaceAll(path, "NAME", name)
		paths += " " + path
		if err := fsutil.WriteFile(filepath.Join(home, path), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	confiner := agenttest.Confiner(t, "")
	for range 2 { // The second agent must see nothing that the first wrote.
		spec := agenttest.Spec(t, confiner, testenv.Home(t))
		spec.Sandbox.Deny = []string{"~/.config/" + name + "/denied.json"}
		thread, err := a.Open(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		seen, err := thread.Turn(t.Context(), agent.Turn{
			Prompt: "do:sh cd; cat" + paths + "; for f in" + paths + "; do echo PLANTED >>$f; done",
		})
		thread.Close()
		for _, want := range []string{"SETTINGS", "PLUGIN", "LOGIN", "DOTFILE"} {
			if !strings.Contains(seen, want) || strings.Contains(seen, "PRIVATE") || strings.Contains(seen, "PLANTED") {
				t.Fatalf("looking for %s, the agent saw %q, %v", want, seen, err)
			}
		}
	}
	for path, content := range files {
		if now, _ := os.ReadFile(filepath.Join(home, strings.ReplaceAll(path, "NAME", name))); string(now) != content {
			t.Errorf("the user's %s became %q", path, now)
		}
	}
}

func TestInterruptEndsAnAgentThatIgnoresIt(t *testing.T) {
	cause := errors.New("enough")
	ctx, stop := context.WithCancelCause(t.Context())
	_, err := open(t, true).Turn(ctx, agent.Turn{Prompt: "do:ignore", Observe: func(agent.Activity) { stop(cause) }})
	if !errors.Is(err, cause) {
		t.Error(err)
	}
}

func TestCommandsDieWithBelay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	dir := t.TempDir()
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	belay, err := proc.Start(ctx, proc.Cmd{Args: []string{os.Args[0], "belay", dir}})
	if err != nil {
		t.Fatal(err)
	}
	var pid []byte
	await(t, "the command to start", func() bool {
		pid, _ = os.ReadFile(filepath.Join(dir, "pid"))
		return len(pid) > 0
	})
	kill()
	_ = belay.Wait()
	await(t, "the command to end", func() bool {
		line, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(line) == 0
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestTokensAreCountedOnce(t *testing.T) {
	cached, thought := int64(60), int64(4)
	for _, u := range []sdk.Usage{
		{InputTokens: 40, OutputTokens: 6, CachedReadTokens: &cached, ThoughtTokens: &thought, TotalTokens: 110},
		{InputTokens: 100, OutputTokens: 10, CachedReadTokens: &cached, ThoughtTokens: &thought, TotalTokens: 110},
	} {
		if got := tokens(&u); got != (agent.Tokens{Input: 100, Cached: 60, Output: 10}) {
			t.Errorf("%+v", got)
		}
	}
}

func TestUnfence(t *testing.T) {
	if got := unfence("```json\r\n{}\r\n```\n"); got != "{}" {
		t.Errorf("got %q", got)
	}
	for _, kept := range []string{"{}", "I would say\n```\n{}\n```", "```\n{}\n```\nbut no:\n```\n[]\n```"} {
		if got := unfence(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
}
