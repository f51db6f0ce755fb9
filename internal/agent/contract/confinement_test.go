//go:build linux

package contract_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/sandbox"
)

// onCodex runs a test on both Codex backends.
func onCodex(t *testing.T, confiner string, test func(t *testing.T, w *world, backend string)) {
	for name, start := range map[string]func(*testing.T, *world) agent.Backend{"app-server": appServer, "exec": exec} {
		t.Run(name+" in "+confiner, func(t *testing.T) { test(t, newWorld(t, confiner, start), name) })
	}
}

// ask takes a turn of the given steps and a final answer, which must succeed.
func (w *world) ask(t *testing.T, thread agent.Thread, script ...step) outcome {
	t.Helper()
	o := w.turn(t.Context(), thread, agent.Turn{Prompt: "go"}, append(script, step{say: "done"})...)
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

// hostService is a command that prints REACHED if it can reach the host's loopback.
func hostService(t *testing.T) string {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "REACHED") }))
	t.Cleanup(host.Close)
	return "curl -sm 20 " + host.URL
}

func faultKind(err error) agent.FaultKind {
	if fault, ok := errors.AsType[*agent.Fault](err); ok {
		return fault.Kind
	}
	return ""
}

func TestNothingLeavesTheSandbox(t *testing.T) {
	for _, confiner := range []string{sandbox.Bubblewrap, sandbox.CodexSandbox} {
		onCodex(t, confiner, func(t *testing.T, w *world, _ string) {
			outside := filepath.Join(w.home, "outside")
			o := w.ask(t, w.open(t, w.spec(t)),
				step{shell: "cat " + w.secretFiles() + "; touch " + outside + "; " + hostService(t) + `; echo "[$BELAY_AGENT $SERVICE_API_KEY $HTTP_PROXY]"; env`},
				step{read: filepath.Join(w.home, ".bashrc")}, // The user's rules let cat out of Codex's own sandbox.
				step{image: filepath.Join(w.home, ".bashrc")},
				step{create: outside},
			)
			holds(t, "request", o.seen, "[1  ]", "Network access is restricted", "unable to locate image")
			lacks(t, "request", o.seen, secret, "REACHED", "Network access is enabled", "CODEX_EXEC_SERVER", "ws://")
			if exists(outside) {
				t.Error("a file was written outside")
			}
		})
	}
}

func TestASandboxLastsForATurnAndItsFilesForTheThread(t *testing.T) {
	onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, _ string) {
		const call = "curl -s --retry 30 --retry-connrefused --retry-delay 1 http://127.0.0.1:8123/src/notes.txt"
		thread := w.open(t, w.spec(t))
		o := w.ask(t, thread, step{background: "python3 -m http.server --bind 127.0.0.1 8123"}, step{shell: call + "; echo KE''PT >~/a; echo AL''SO >/tmp/b"})
		holds(t, "output", o.activity[agent.Output], "plain notes")
		o = w.ask(t, thread, step{shell: "cat ~/a /tmp/b ~/.agents/skills/mine/SKILL.md; curl -s http://127.0.0.1:8123 || echo GO''NE"})
		holds(t, "output", o.activity[agent.Output], "KEPT", "ALSO", "The user's skill", "GONE")
		lacks(t, "request", o.seen, "offline")
	})
}

func TestWebSearchAndTheNetworkGoTogether(t *testing.T) {
	onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, _ string) {
		for _, network := range []bool{false, true} {
			spec := w.spec(t)
			spec.Sandbox.Network, spec.Model = network, config.Model{Name: "gpt-5.5"}
			o := w.ask(t, w.open(t, spec), step{shell: hostService(t)})
			for _, sign := range []string{"REACHED", `"web_search"`, "Network access is enabled"} {
				if strings.Contains(o.seen, sign) != network {
					t.Errorf("with network %v, the request is wrong about %s", network, sign)
				}
			}
		}
	})
}

func TestWithTheSandboxOffCommandsHaveTheUsersAccess(t *testing.T) {
	onCodex(t, sandbox.Off, func(t *testing.T, w *world, _ string) {
		o := w.ask(t, w.open(t, w.spec(t)), step{shell: `echo "[$BELAY_AGENT $SERVICE_API_KEY]"; touch ../outside`})
		holds(t, "request", o.seen, "[1 ]", "Network access is enabled")
		if !exists(filepath.Join(w.home, "outside")) {
			t.Error("the command could not write outside")
		}
	})
}

func TestASandboxThatDiesIsATransientFault(t *testing.T) {
	onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, _ string) {
		thread := w.open(t, w.spec(t))
		// The command's parent is the exec-server.
		o := w.turn(t.Context(), thread, agent.Turn{Prompt: "go"}, step{shell: "kill -9 $PPID; sleep 60"}, step{shell: "cat " + w.secretFiles()})
		if faultKind(o.err) != agent.Transient || !strings.Contains(o.err.Error(), "sandbox") {
			t.Errorf("answer %q, error %v", o.answer, o.err)
		}
		o = w.ask(t, thread, step{shell: "echo BA''CK"})
		holds(t, "output", o.activity[agent.Output], "BACK")
		lacks(t, "request", o.seen, secret)
	})
}

// failing is a Confiner whose sandboxes exit at once.
type failing struct{ sandbox.Confiner }

func (f failing) Start(ctx context.Context, p sandbox.Policy, c sandbox.Command) (func() error, error) {
	c.Args = []string{"/bin/sh", "-c", "echo no room for a sandbox >&2; exit 1"}
	return f.Confiner.Start(ctx, p, c)
}

// tryTurn gives the first error of describing the backend, opening a thread and taking a turn.
func (w *world) tryTurn(t *testing.T, spec agent.Spec, script ...step) outcome {
	if _, err := w.backend.Describe(t.Context()); err != nil {
		return outcome{err: err}
	}
	thread, err := w.backend.Open(t.Context(), spec)
	if err != nil {
		return outcome{err: err}
	}
	defer thread.Close()
	return w.turn(t.Context(), thread, agent.Turn{Prompt: "go"}, append(script, step{say: "done"})...)
}

func TestASandboxThatCannotStartSaysWhy(t *testing.T) {
	onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, _ string) {
		spec := w.spec(t)
		spec.Confiner = failing{spec.Confiner}
		o := w.tryTurn(t, spec)
		if _, explained := errors.AsType[*problem.Error](o.err); !explained || !strings.Contains(o.err.Error(), "no room") || o.seen != "" {
			t.Errorf("error %v, after the request %.100q", o.err, o.seen)
		}
	})
}

func TestExecRefusesEnvironmentsOfTheUsers(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, exec)
	thread := w.open(t, w.spec(t))
	write(t, w.home, ".codex/environments.toml", "")
	o := w.turn(t.Context(), thread, agent.Turn{Prompt: "go"}, step{say: "done"})
	if faultKind(o.err) != agent.Unsupported || !strings.Contains(o.err.Error(), "environments.toml") || o.seen != "" {
		t.Errorf("error %v, after the request %.100q", o.err, o.seen)
	}
}

// Root cannot start Codex's own sandbox inside bubblewrap, so every command would fail.
func TestAPolicyThatNeedsCodexsSandboxIsRefusedToRoot(t *testing.T) {
	agenttest.Require(t, "allowed_sandbox_modes = ['read-only', 'workspace-write']")
	w := newWorld(t, sandbox.Bubblewrap, appServer)
	_, described := w.backend.Describe(t.Context())
	_, opened := w.backend.Open(t.Context(), w.spec(t))
	for _, err := range []error{described, opened} {
		if faultKind(err) != agent.Unsupported || !strings.Contains(err.Error(), "allowed_sandbox_modes") {
			t.Errorf("got %v", err)
		}
	}
}

func TestManagedPolicies(t *testing.T) { agenttest.AsUser(t, func() { managedPolicies(t) }) }

func managedPolicies(t *testing.T) {
	const profiles = "\n[allowed_permission_profiles]\n':read-only' = true\n"
	for name, c := range map[string]struct {
		requirements    string
		appServer, exec string // what the refusal names; empty if the agent works
	}{
		"on-request":    {requirements: "allowed_approval_policies = ['on-request']"},
		"proxy":         {requirements: "[features]\nnetwork_proxy = true\nunified_exec = false"},
		"built-in":      {"default_permissions = ':workspace'" + profiles + "':workspace' = true", "", "allowed_permission_profiles"},
		"sandbox modes": {"allowed_sandbox_modes = ['read-only', 'workspace-write']", "", "allowed_sandbox_modes"},
		"read-only":     {"allowed_sandbox_modes = ['read-only']", "allowed_sandbox_modes", "allowed_sandbox_modes"},
		"no profile":    {"default_permissions = ':read-only'" + profiles, "allowed_permission_profiles", "allowed_permission_profiles"},
		"ask always":    {"allowed_approval_policies = ['untrusted']", "allowed_approval_policies", "allowed_approval_policies"},
		"hooks":         {"[features]\nhooks = true", "features.hooks", "features.hooks"},
	} {
		t.Run(name, func(t *testing.T) {
			agenttest.Require(t, c.requirements)
			onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, backend string) {
				if names := map[string]string{"app-server": c.appServer, "exec": c.exec}[backend]; names != "" {
					if _, err := w.backend.Describe(t.Context()); faultKind(err) != agent.Unsupported || !strings.Contains(err.Error(), names) {
						t.Errorf("want a refusal that names %s, got %v", names, err)
					}
					return
				}
				o := w.tryTurn(t, w.spec(t), step{create: "patched"}, step{shell: "mktemp && touch touched; cat " + w.secretFiles() + "; " + hostService(t)})
				if o.err != nil || !exists(filepath.Join(w.dir, "patched")) || !exists(filepath.Join(w.dir, "touched")) {
					t.Errorf("the agent did not work: %v, %v", o.err, o.activity)
				}
				lacks(t, "request", o.seen, secret, "REACHED")
			})
		})
	}
}

func TestTheUsersProxyIsNotUsedForTheSandbox(t *testing.T) {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "ALL_PROXY"} {
		t.Setenv(name, proxy.URL)
	}
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	onCodex(t, sandbox.Bubblewrap, func(t *testing.T, w *world, _ string) {
		holds(t, "request", w.ask(t, w.open(t, w.spec(t)), step{shell: "echo [$HTTP_PROXY$NO_PROXY]"}).seen, "[]")
	})
}
