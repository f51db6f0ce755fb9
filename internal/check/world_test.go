package check

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"belay/internal/config"
	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// world is a user's machine: a private home, and a worktree in belay's cache.
type world struct {
	*testing.T
	confiner sandbox.Confiner
	home     string
	policy   sandbox.Policy
}

func newWorld(t *testing.T) *world { return newWorldWith(t, config.Sandbox{}) }

func newWorldWith(t *testing.T, settings config.Sandbox) *world {
	home := testenv.Home(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	own := sandbox.OwnDir()
	s := &world{T: t, home: home, policy: sandbox.Policy{Sandbox: settings, Dir: filepath.Join(own, "a b"), Scratch: filepath.Join(own, "scratch")}}
	s.write("README", "hello\n")
	s.confiner = newConfiner(t, s.policy)
	return s
}

func newConfiner(t *testing.T, policy sandbox.Policy) sandbox.Confiner {
	confiner, _, err := sandbox.New(t.Context(), sandbox.Options{Settings: policy.Sandbox, Codex: sandbox.Codex{Path: testenv.Codex(t)}})
	if err == nil {
		err = confiner.Prepare(policy)
	}
	if err != nil {
		t.Fatal(err)
	}
	return confiner
}

// inEveryMode runs a test under each confiner, and with the sandbox off.
func inEveryMode(t *testing.T, test func(*world)) {
	for name, settings := range map[string]config.Sandbox{"bubblewrap": {}, "codex": {Confiner: sandbox.CodexSandbox}, "off": {Off: true}} {
		t.Run(name, func(t *testing.T) { test(newWorldWith(t, settings)) })
	}
}

// write makes a file; a relative path is in the worktree.
func (s *world) write(path, content string) string {
	s.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.policy.Dir, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s *world) request(command string) Request {
	return Request{Command: command, Timeout: 5 * time.Minute, Confiner: s.confiner, Sandbox: s.policy, Log: filepath.Join(s.home, "logs", "check.log")}
}

func (s *world) run(command string) Result {
	s.Helper()
	result, err := Run(s.Context(), s.request(command))
	if err != nil {
		s.Fatalf("%s could not run: %v", command, err)
	}
	return result
}

func (s *world) pass(command string) string {
	s.Helper()
	result := s.run(command)
	if !result.Passed() {
		s.Fatalf("%s exited with %d:\n%s", command, result.Exit, result.Tail)
	}
	return result.Tail
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
