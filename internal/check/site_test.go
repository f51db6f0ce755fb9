package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/sandbox"
	"belay/internal/testenv"
)

// site is a user's machine: a private home, and a worktree in belay's cache.
type site struct {
	*testing.T
	Runner
	home   string
	policy sandbox.Policy
}

func newSite(t *testing.T) *site {
	home := testenv.Home(t)
	t.Setenv("HOME", home)
	for _, name := range strings.Fields("XDG_CACHE_HOME XDG_CONFIG_HOME CODEX_HOME CARGO_HOME GOPATH GOMODCACHE GOENV GOFLAGS npm_config_cache NPM_CONFIG_CACHE NPM_CONFIG_USERCONFIG") {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	own := sandbox.OwnDir()
	s := &site{T: t, Runner: Runner{Codex: sandbox.Codex{Path: testenv.Codex(t)}}, home: home, policy: sandbox.Policy{
		Dir: filepath.Join(own, "rooms", "a b"), Cache: filepath.Join(own, "clean"), Temp: filepath.Join(own, "tmp"), Write: true,
	}}
	s.write(filepath.Join(s.policy.Dir, "README"), "hello\n")
	return s
}

// write makes a file; a relative path is in the worktree.
func (s *site) write(path, content string) string {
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

func (s *site) request(command string) Request {
	return Request{Command: command, Timeout: 5 * time.Minute, Sandbox: s.policy, Log: filepath.Join(s.home, "logs", "check.log")}
}

func (s *site) run(command string) Result {
	s.Helper()
	result, err := s.Runner.Run(s.Context(), s.request(command))
	if err != nil {
		s.Fatalf("%s could not run: %v", command, err)
	}
	return result
}

func (s *site) pass(command string) string {
	s.Helper()
	result := s.run(command)
	if !result.Passed() {
		s.Fatalf("%s exited with %d:\n%s", command, result.Exit, result.Tail)
	}
	return result.Tail
}

// inBothModes runs a test with the sandbox on and off.
func inBothModes(t *testing.T, test func(*site)) {
	for name, off := range map[string]bool{"sandboxed": false, "off": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.policy.Off = off
			test(s)
		})
	}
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
