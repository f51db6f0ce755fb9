//go:build linux

package mcp_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/cli"
	"belay/internal/run"
	"belay/internal/scripted"
	"belay/internal/scripted/play"
	"belay/internal/testenv"
)

//go:embed testdata/private-etc.sh
var privateEtc string

func TestMain(m *testing.M) {
	testenv.StandIn(cli.Main)
	testenv.Isolate(m, privateEtc)
}

// fixes is a worker that does what fixGreeting asks.
const (
	fixes       = "worker\n  sh echo good > src/a.txt\n"
	fixGreeting = `{"goal":"Fix the greeting","scope":["src"],"checks":["grep -q good src/a.txt"]}`
)

// world is a user's machine: a repository, belay, and the real Codex on a scripted model.
type world struct {
	testing.TB
	home, repo, bin string
	env             []string
	model           *scripted.Server
	user            atomic.Pointer[func(scripted.Request) (scripted.Reply, bool)] // the model in the user's own Codex
}

func newWorld(t testing.TB, script string) *world {
	home := testenv.Home(t)
	w := &world{TB: t, home: home, repo: filepath.Join(home, "repo"), bin: filepath.Join(home, "my bin")}
	p, err := play.Parse(script, home)
	w.must(err)
	w.model, err = scripted.Start(func(r scripted.Request) scripted.Reply {
		if user := w.user.Load(); user != nil {
			if reply, own := (*user)(r); own {
				return reply
			}
		}
		return p.Reply(r)
	})
	w.must(err)
	w.model.Record()
	t.Cleanup(func() { p.Close(); w.model.Close() })
	w.must(w.model.WriteHome(filepath.Join(home, "codex")))
	w.env = testenv.User(t, home, w.bin, filepath.Join(home, "codex"))
	w.write("repo/src/a.txt", "old\n")
	w.sh("git init -q; git add -A; git commit -qm first")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) write(name, content string) {
	path := filepath.Join(w.home, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, []byte(content), 0o755))
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	if program == "belay" {
		program = filepath.Join(w.bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.repo, w.env
	return cmd
}

// sh runs a script in the repository, and gives what it printed.
func (w *world) sh(script string, args ...string) string {
	w.Helper()
	var stderr bytes.Buffer
	cmd := w.command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return string(out)
}

// latest is the latest run, as the command line sees it.
func (w *world) latest() run.Status {
	w.Helper()
	return decode[run.Status](w, w.sh("belay status --json"))
}

func decode[T any](t testing.TB, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v: %s", err, data)
	}
	return value
}

func has(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("%q is not in:\n%.6000s", want, got)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
