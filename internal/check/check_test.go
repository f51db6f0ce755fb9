package check

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

func TestResultAndLog(t *testing.T) {
	inBothModes(t, func(s *site) {
		s.policy.Env = []string{"BELAY_BASE=it's \"a\"\nbase"}
		s.write(".env", "DB_PASSWORD=swordfish-9\n")
		req := s.request(`[[ -f README ]] && echo "$BELAY_BASE"; cat; cat .env >&2; printf %s "$HOME/x"; exit 7`)
		req.Redact = redact.New(nil, s.home, filepath.Join(s.policy.Dir, ".env"))
		got, err := s.Runner.Run(s.Context(), req)
		log, _ := os.ReadFile(req.Log)
		const output = "it's \"a\"\nbase\nDB_PASSWORD=[redacted]\n~/x"
		want := Result{Exit: 7, Duration: got.Duration, Tail: output, Digest: fmt.Sprintf("%x", sha256.Sum256(log)), Sandboxed: !s.policy.Off}
		if err != nil || got != want || string(log) != output {
			s.Errorf("got %+v, %v and the log %q; want %+v", got, err, log, want)
		}
	})
}

func TestFailingIsNotAnError(t *testing.T) {
	inBothModes(t, func(s *site) {
		for _, command := range []string{"no-such-program", "if then", "exit 101", "kill -9 $$"} {
			if result := s.run(command); result.Passed() || result.TimedOut {
				s.Errorf("%s: %+v", command, result)
			}
		}
	})
}

func TestFloodOfOutput(t *testing.T) {
	s := newSite(t)
	req := s.request(`echo first; yes 'ok  some/package: token=none 0.01s' | head -c 50000000; echo; echo '--- FAIL: TestMiddle'; head -c 50000000 /dev/zero | tr '\0' x; echo; echo last; exit 1`)
	req.Redact = redact.New(nil, s.home)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := s.Runner.Run(t.Context(), req)
	runtime.ReadMemStats(&after)
	if err != nil || result.Exit != 1 {
		t.Fatal(result.Exit, err)
	}
	if grown := (after.Sys - before.Sys) >> 20; grown > 40 {
		t.Errorf("memory grew by %d MiB", grown)
	}
	data, _ := os.ReadFile(req.Log)
	log := string(data)
	const total = 100_000_000 + len("first\n\n--- FAIL: TestMiddle\n\nlast\n")
	if !strings.HasPrefix(log, "first\n") || !strings.HasSuffix(log, "x\nlast\n") || len(log) > logHead+logTail+100 ||
		!strings.Contains(log, cutNote(int64(total-logHead-logTail))) || result.Digest != fmt.Sprintf("%x", sha256.Sum256(data)) {
		t.Errorf("the log of %d bytes lacks its start, end, note or digest", len(log))
	}
	if len(result.Tail) > 9<<10 || !strings.Contains(result.Tail, "\n--- FAIL: TestMiddle\n") || !strings.HasSuffix(result.Tail, "last\n") {
		t.Errorf("tail: %s", result.Tail)
	}
}

func TestSandboxThatCannotStart(t *testing.T) {
	s := newSite(t)
	for script, want := range map[string]string{
		"echo 'bwrap: No permissions to create new namespace' >&2; exit 1": "user namespaces",
		"exit 0": "without running the command",
	} {
		s.Codex.Path = s.write(filepath.Join(s.home, "codex"), "#!/bin/sh\n"+script+"\n")
		_, err := s.Runner.Run(t.Context(), s.request("true"))
		for _, err := range []error{err, s.Probe(t.Context(), s.policy)} {
			if err == nil || problem.KindOf(err) != problem.Broken || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", script, err)
			}
		}
	}
}

func TestProbeFindsASandboxThatConfinesNothing(t *testing.T) {
	s := newSite(t)
	s.Codex.Path = s.write(filepath.Join(s.home, "codex"), `#!/bin/sh
while [ "$1" != -- ]; do [ "$1" = -C ] && cd "$2"; shift; done; shift; exec "$@"`)
	record := filepath.Join(s.home, "probe")
	if err := s.ProbeOnce(t.Context(), s.policy, record); err == nil || !strings.Contains(err.Error(), "write outside") || exists(record) {
		t.Errorf("got %v", err)
	}
}

func TestProbeOnce(t *testing.T) {
	s := newSite(t)
	calls := filepath.Join(s.home, "calls")
	wrapper := fmt.Sprintf("#!/bin/sh\nprintf x >>%q; exec %q \"$@\"\n", calls, s.Codex.Path)
	s.Codex.Path = s.write(filepath.Join(s.home, "codex"), wrapper)
	probe := func(want string) {
		t.Helper()
		err := s.ProbeOnce(t.Context(), s.policy, filepath.Join(s.home, "new", "probe"))
		if got, _ := os.ReadFile(calls); err != nil || string(got) != want {
			t.Fatalf("Codex ran %d times, want %d: %v", len(got), len(want), err)
		}
	}
	probe("x")
	probe("x")
	s.policy.Writable = []string{"~"}
	probe("xx")
	s.write(s.Codex.Path, wrapper+"# updated\n")
	probe("xxx")
}

func TestChecksInParallelShareACache(t *testing.T) {
	s := newSite(t)
	var all sync.WaitGroup
	for i := range 6 {
		req := s.request(fmt.Sprintf(`touch "$GOCACHE-%d"`, i))
		req.Log = ""
		req.Sandbox.Dir = filepath.Dir(s.write(fmt.Sprintf("../room%d/README", i), ""))
		req.Sandbox.Temp += fmt.Sprint(i)
		all.Go(func() {
			for range 2 {
				if result, err := s.Runner.Run(t.Context(), req); err != nil || !result.Passed() {
					t.Error(result.Tail, err)
				}
			}
		})
	}
	all.Wait()
}

func BenchmarkRun(b *testing.B) {
	req := Request{Command: "true"}
	req.Sandbox.Dir, req.Sandbox.Cache, req.Sandbox.Temp, req.Sandbox.Write = b.TempDir(), b.TempDir(), b.TempDir(), true
	b.Setenv("XDG_CACHE_HOME", testenv.Home(b))
	b.Setenv("XDG_CONFIG_HOME", testenv.Home(b))
	runner := Runner{Codex: sandbox.Codex{Path: testenv.Codex(b)}}
	for b.Loop() {
		if result, err := runner.Run(b.Context(), req); err != nil || !result.Passed() {
			b.Fatal(result, err)
		}
	}
}
