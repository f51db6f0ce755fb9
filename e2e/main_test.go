package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	_ "belay/internal/cli" // so that a change to belay runs these tests again
	"belay/internal/scripted"
	"belay/internal/scripted/play"
	"belay/internal/testenv"
)

var binDir string

func TestMain(m *testing.M) {
	flag.Parse()
	if testing.Short() {
		return
	}
	var err error
	if binDir, err = os.MkdirTemp("", "belay-e2e"); err != nil {
		panic(err)
	}
	out, err := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(raceDetector()), "-o", binDir, "../cmd/belay").CombinedOutput()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, out)
	}
	// A detached driver's exit code is seen by nobody, so races are read from their reports.
	reports, _ := filepath.Glob(filepath.Join(binDir, "race.*"))
	for _, name := range reports {
		report, _ := os.ReadFile(name)
		fmt.Fprintf(os.Stderr, "%s", report)
		code = 1
	}
	os.RemoveAll(binDir)
	os.Exit(code)
}

// raceDetector reports that the tests were built with -race. Belay then is too.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// world is what a script's commands share.
type world struct {
	server *scripted.Server
	play   atomic.Pointer[play.Play]
	dir    string
}

type worldKey struct{}

func (w *world) load(source string) error {
	p, err := play.Parse(source, w.dir)
	if err != nil {
		return err
	}
	if old := w.play.Swap(p); old != nil {
		old.Close()
	}
	return nil
}

func TestScripts(t *testing.T) {
	codex := testenv.Codex(t)
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	goCaches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:         "testdata",
		WorkdirRoot: testenv.Home(t),
		Cmds:        commands(),
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHECKOUT", checkout)
			buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(goCaches)), "\n")
			env.Setenv("REAL_GOCACHE", buildCache)
			env.Setenv("REAL_GOMODCACHE", moduleCache)
			return setUp(env, codex)
		},
	})
}

func setUp(env *testscript.Env, codex string) (err error) {
	w := &world{dir: env.WorkDir}
	source, _ := os.ReadFile(filepath.Join(w.dir, "play"))
	if err := w.load(string(source)); err != nil {
		return err
	}
	if w.server, err = scripted.Start(func(r scripted.Request) scripted.Reply { return w.play.Load().Reply(r) }); err != nil {
		return err
	}
	w.server.Record()
	env.Defer(func() { w.play.Load().Close(); w.server.Close() })
	env.Values[worldKey{}] = w

	home, repo := filepath.Join(w.dir, "home"), filepath.Join(w.dir, "repo")
	env.Setenv("HOME", home)
	env.Setenv("CODEX_HOME", filepath.Join(home, ".codex"))
	env.Setenv("PATH", strings.Join([]string{binDir, filepath.Dir(codex), os.Getenv("PATH")}, string(os.PathListSeparator)))
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(w.dir))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("TZ", "UTC")
	env.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(binDir, "race"))
	if err := w.server.WriteHome(env.Getenv("CODEX_HOME")); err != nil {
		return err
	}
	if err := os.MkdirAll(repo, 0o755); err != nil {
		return err
	}
	env.Cd = repo
	cmd := exec.Command("sh", "-ec", `git config --global user.name Tester; git config --global user.email tester@example.com
git init -qb main; test -e README || echo hello > README; git add -A; git commit -qm first`)
	cmd.Dir, cmd.Env = repo, env.Vars
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
