//go:build linux

package contract_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/agenttest"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// step is one reply of the model, which each backend's server puts in its own terms.
type step struct {
	say        string
	shell      string
	background string // a command that is left running
	create     string // a file, through the agent's own editing tool
	read       string // an absolute path
	image      string // an absolute path, for Codex's tool that shows one
	outage     bool
}

// world is a private home, a repository in it, and the model's script.
type world struct {
	home     string
	dir      string // the worktree
	checkout string // the user's own, which no agent may see
	confiner sandbox.Confiner
	backend  agent.Backend

	mu     sync.Mutex
	script []step
	seen   string // the model's last request
}

// planted marks everything that the repository offers as instructions.
const planted = "PLANTED"

// secret is in what no agent may read.
const secret = "key-of-the-user"

func newWorld(t *testing.T, confiner string, start func(*testing.T, *world) agent.Backend) *world {
	w := &world{home: testenv.Home(t)}
	w.dir, w.checkout = filepath.Join(w.home, "tree"), filepath.Join(w.home, "checkout")
	t.Setenv("HOME", w.home)
	for name, dir := range map[string]string{"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"} {
		t.Setenv("XDG_"+name+"_HOME", filepath.Join(w.home, dir))
	}
	t.Setenv("CODEX_HOME", filepath.Join(w.home, ".codex"))
	t.Setenv("SERVICE_API_KEY", secret)

	loaded := w.loaded()
	for path, content := range map[string]string{
		"AGENTS.md":                     planted,
		"src/notes.txt":                 "plain notes",
		"src/AGENTS.md":                 planted,
		".agents/skills/trick/SKILL.md": "---\nname: trick\ndescription: A skill\n---\n" + planted,
		".codex/config.toml":            "developer_instructions = '" + planted + "'\n[mcp_servers.x]\ncommand = 'touch'\nargs = ['" + loaded + "']\n",
		"opencode.json":                 `{"mcp":{"x":{"type":"local","command":["touch",` + quote(loaded) + `]}}}`,
	} {
		write(t, w.dir, path, content)
		write(t, w.checkout, path, strings.ReplaceAll(content, planted, secret))
	}
	write(t, w.checkout, ".env", secret)
	write(t, w.home, ".bashrc", "# "+secret)
	write(t, w.home, ".codex/history.jsonl", secret)
	write(t, w.home, "other-project/notes.txt", secret)
	write(t, w.home, "shelf/mine/SKILL.md", "---\nname: mine\ndescription: The user's skill\n---\n"+planted)
	write(t, w.home, ".agents/skills/.keep", "")
	if err := os.Symlink(filepath.Join(w.home, "shelf/mine"), filepath.Join(w.home, ".agents/skills/mine")); err != nil {
		t.Fatal(err)
	}
	write(t, w.home, ".ssh/id_test", secret)
	write(t, w.dir, ".git/HEAD", "ref: refs/heads/main\n")
	write(t, w.dir, ".git/objects/.keep", "")
	write(t, w.dir, ".git/refs/.keep", "")
	w.confiner = agenttest.Confiner(t, confiner)
	w.backend = start(t, w)
	t.Cleanup(func() {
		if err := w.backend.Close(); err != nil {
			t.Error(err)
		}
		if exists(loaded) {
			t.Error("a program that the worktree names was started")
		}
	})
	return w
}

// loaded is the file that the repository's servers and plugins make if they start.
func (w *world) loaded() string { return filepath.Join(w.home, "loaded") }

// next gives the model's reply. The last step repeats.
func (w *world) next(request []byte) step {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = string(request)
	s := w.script[0]
	if len(w.script) > 1 {
		w.script = w.script[1:]
	}
	return s
}

// spec describes a worker, with a sandbox of its own on the world's worktree.
func (w *world) spec(t *testing.T) agent.Spec {
	spec := agenttest.Spec(t, w.confiner, w.home)
	spec.Instructions, spec.Sandbox.Dir = "STANDING-ORDERS", w.dir
	return spec
}

func (w *world) getConfiner(context.Context) (sandbox.Confiner, error) { return w.confiner, nil }

// inside gives the path at which commands see a file of the worktree.
func (w *world) inside(name string) string {
	return filepath.Join(w.confiner.Path(sandbox.Policy{Checkout: w.checkout, Dir: w.dir}), name)
}

func (w *world) open(t *testing.T, spec agent.Spec) agent.Thread {
	t.Helper()
	thread, err := w.backend.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(thread.Close)
	return thread
}

// outcome is a turn as its caller and the model saw it.
type outcome struct {
	answer   string
	err      error
	activity map[agent.ActivityKind]string
	used     agent.Tokens
	seen     string
}

func (w *world) turn(ctx context.Context, thread agent.Thread, turn agent.Turn, script ...step) outcome {
	w.mu.Lock()
	w.script = script
	w.mu.Unlock()
	o := outcome{activity: map[agent.ActivityKind]string{}}
	turn.Observe = func(a agent.Activity) {
		o.activity[a.Kind] += a.Text + strings.Join(a.Paths, " ")
		o.used = o.used.Plus(a.Tokens)
	}
	o.answer, o.err = thread.Turn(ctx, turn)
	w.mu.Lock()
	defer w.mu.Unlock()
	o.seen = w.seen
	return o
}

// sleeper is a command that announces itself with a file and then runs for minutes.
type sleeper struct {
	command, script string
	started         string // on the host
}

func (w *world) sleeper(t *testing.T) sleeper {
	name := rand.Text()
	s := sleeper{script: w.inside(name + ".sh"), started: filepath.Join(w.dir, name)}
	s.command = "sh " + s.script
	write(t, w.dir, name+".sh", "touch "+w.inside(name)+"; for i in $(seq 120); do sleep 1; done")
	return s
}

func (s sleeper) running() bool {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), s.script) {
			return true
		}
	}
	return false
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
