package check

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/internal/redact"
)

func TestResultAndLog(t *testing.T) {
	inEveryMode(t, func(s *world) {
		s.policy.Env = []string{"BELAY_BASE=it's \"a\"\nbase", "USERS_HOME=" + s.home}
		s.write(".env", "DB_PASSWORD=swordfish-9\n")
		req := s.request(`[[ -f README ]] && echo "$BELAY_BASE"; cat; cat .env >&2; printf %s "$USERS_HOME/x"; exit 7`)
		req.Redact = redact.New(nil, s.home, filepath.Join(s.policy.Dir, ".env"))
		got, err := Run(s.Context(), req)
		log, _ := os.ReadFile(req.Log)
		const output = "it's \"a\"\nbase\nDB_PASSWORD=[redacted]\n~/x"
		want := Result{Exit: 7, Started: got.Started, Duration: got.Duration, Tail: output, Digest: fmt.Sprintf("%x", sha256.Sum256(log)), Sandboxed: !s.policy.Off}
		if err != nil || got != want || got.Started.IsZero() || string(log) != output {
			s.Errorf("got %+v, %v and the log %q; want %+v", got, err, log, want)
		}
	})
}

func TestFailingIsNotAnError(t *testing.T) {
	inEveryMode(t, func(s *world) {
		for _, command := range []string{"no-such-program", "if then", "exit 101", "kill -9 $$"} {
			if result := s.run(command); result.Passed() || result.TimedOut {
				s.Errorf("%s: %+v", command, result)
			}
		}
	})
}

func TestFloodOfOutput(t *testing.T) {
	s := newWorld(t)
	req := s.request(`echo first; yes 'ok  some/package: token=none 0.01s' | head -c 50000000; echo; echo '--- FAIL: TestMiddle'; head -c 50000000 /dev/zero | tr '\0' x; echo; echo last; exit 1`)
	req.Redact = redact.New(nil, s.home)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := Run(t.Context(), req)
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

func TestNoFailureIsHidden(t *testing.T) {
	s := newWorld(t)
	for command, passes := range map[string]bool{
		"false | tail -5":                        false,
		"false\ntrue":                            false,
		"(false; echo on) | cat":                 false,
		"true | sh -c 'exit 3' | cat":            false,
		"seq 1000000 | grep -q absent":           false,
		"sh -c 'exit 141'":                       false,
		"seq 1000000 | grep -q 5":                true,
		"yes | cat | head -1 && echo next":       true,
		"while :; do echo y; done | head -1":     true,
		"test $(yes |& head -1) = y":             true,
		"! seq 1000000 | grep -q absent":         true,
		"cat <<EOF | grep -q b\na\nb\nEOF\ntrue": true,
		`test "$CI" = true`:                      true,
	} {
		if result := s.run(command); result.Passed() != passes {
			t.Errorf("%q gave exit %d: %s", command, result.Exit, result.Tail)
		}
	}
}

func TestColoursAreStripped(t *testing.T) {
	s := newWorld(t)
	if got := s.pass(`printf 'é \033[3'; sleep 0.05; printf '1mred\033[0m\n\033]0;never ends\n\033[1mend'`); got != "é red\n\nend" {
		t.Errorf("got %q", got)
	}
}
