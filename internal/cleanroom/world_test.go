package cleanroom

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/git"
	. "belay/internal/git/gittest"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/testenv"
	"belay/internal/workspace"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

// world is a user with a private home and one repository.
type world struct {
	*testing.T
	home  string
	repo  *git.Repo
	host  *Host
	terms Terms

	mu     sync.Mutex
	setups int // setup commands and downloads since the last call of wantSetups
}

// newWorld commits what script makes as the base.
func newWorld(t *testing.T, confiner, script string) *world {
	w := &world{T: t, home: filepath.Join(testenv.Home(t), "jo [work]")}
	OK(t, os.Mkdir(w.home, 0o700))
	t.Setenv("HOME", w.home)
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "CARGO_HOME"} {
		t.Setenv(name, "")
	}
	Sh(t, w.home, "git init -q --template= -b main '[acme] site'; cd '[acme] site'; put README\n"+script+"\ncommit")
	w.open(filepath.Join(w.home, "[acme] site"))
	w.terms.Sandbox = config.Sandbox{Confiner: confiner}
	return w
}

// open makes dir the user's checkout, and its HEAD the base.
func (w *world) open(dir string) {
	w.repo = At(w, dir)
	w.host = NewHost(w.repo, Must(workspace.Open(w.repo, sandbox.OwnDir())), testenv.Codex(w), nil)
	w.Cleanup(w.host.Close)
	w.terms.Base = Must(w.repo.Resolve(w.Context(), "HEAD"))
}

// everyConfiner runs a test with overlay mounts, and with the copies that codex sandbox needs.
func everyConfiner(t *testing.T, script string, test func(*world)) {
	for _, confiner := range []string{sandbox.Bubblewrap, sandbox.CodexSandbox} {
		t.Run(confiner, func(t *testing.T) { test(newWorld(t, confiner, script)) })
	}
}

func (w *world) env() *Env {
	return Must(w.host.Env(w.Context(), w.terms, Output{Started: func(p Progress) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if p.Setup {
			w.setups++
		}
	}}))
}

func (w *world) room() *Room {
	r := w.env().NewRoom("test")
	w.Cleanup(r.Release)
	return r
}

func (w *world) wantSetups(n int) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.setups != n {
		w.Errorf("setup ran %d times, want %d", w.setups, n)
	}
	w.setups = 0
}

func (w *world) write(name, content string) string {
	path := filepath.Join(w.home, name)
	OK(w, fsutil.WriteFile(path, []byte(content)))
	return path
}

func (w *world) subject(commit string) Subject {
	return Subject{Commit: git.Hash(commit), Tree: Must(w.repo.Resolve(w.Context(), commit+"^{tree}")), Base: w.terms.Base}
}

func (w *world) base() Subject { return w.subject(string(w.terms.Base)) }

// change commits what script makes of the base, and leaves the checkout at the base.
func (w *world) change(script string) Subject {
	w.Helper()
	return w.subject(Sh(w, w.repo.Root, script+"\ncommit; git rev-parse HEAD; git reset -q --hard "+string(w.terms.Base)))
}

// check gives the last result of some checks.
func (w *world) check(r *Room, on Subject, commands ...string) run.CheckResult {
	w.Helper()
	results, err := r.Check(w.Context(), on, plan.ChecksIn("", commands), nil)
	OK(w, err)
	return results[len(results)-1]
}

func (w *world) pass(r *Room, on Subject, commands ...string) {
	w.Helper()
	if result := w.check(r, on, commands...); !result.Passed {
		w.Errorf("%s\n%s", result.Fault(), result.Tail)
	}
}

// passIn runs a command as an agent would, in a prepared sandbox.
func (w *world) passIn(p sandbox.Policy, command string) {
	w.Helper()
	if result := Must(w.env().execute(w.Context(), "", plan.Check{Run: command}, p, nil)); !result.Passed {
		w.Errorf("%s\n%s", result.Fault(), result.Tail)
	}
}

// serve starts a service on the host's loopback, and gives its port.
func (w *world) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port)
}

// connect is a command that succeeds only if it reaches a port.
func connect(port string) string { return "bash -c ': </dev/tcp/127.0.0.1/" + port + "'" }
