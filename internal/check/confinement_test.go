package check

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/sandbox"
)

// allowed runs an action on each path, as $p, and lists those for which it worked.
func (s *site) allowed(action string, paths ...string) string {
	s.Helper()
	return s.pass(fmt.Sprintf(`for p in '%s'; do (%s) >/dev/null 2>&1 && echo "$p"; done; true`, strings.Join(paths, "' '"), action))
}

func TestWritesStayInTheWorktree(t *testing.T) {
	s := newSite(t)
	s.write(".git", "gitdir: elsewhere\n")
	inside := []string{"README", "new", filepath.Join(s.policy.Cache, "new"), filepath.Join(s.policy.Temp, "new")}
	outside := []string{
		".git", "../new", filepath.Join(s.home, "new"), filepath.Join(t.TempDir(), "new"),
		s.write(filepath.Join(s.home, "repo", "main.go"), ""), filepath.Join(sandbox.OwnDir(), "sandbox", "config.toml"),
	}
	if got := s.allowed(`echo x >>"$p"`, append(inside, outside...)...); got != strings.Join(inside, "\n")+"\n" {
		t.Errorf("wrote:\n%s", got)
	}
	s.policy.Write = false
	if got := s.allowed(`echo x >>"$p"`, inside...); got != "" {
		t.Errorf("a read-only command wrote:\n%s", got)
	}
}

func TestWorkersCannotWriteWhatChecksUse(t *testing.T) {
	s := newSite(t)
	const caches = `echo "$GOCACHE $GOMODCACHE $npm_config_cache $PIP_CACHE_DIR $CARGO_HOME $XDG_CACHE_HOME $TMPDIR"`
	clean := append(strings.Fields(s.pass(caches)), s.policy.Dir)
	s.policy.Dir = filepath.Dir(s.write("../worker/README", ""))
	s.policy.Cache, s.policy.Temp = filepath.Join(sandbox.OwnDir(), "worker"), filepath.Join(sandbox.OwnDir(), "worker-tmp")
	s.policy.Writable = []string{"~", clean[len(clean)-1]} // not even if the user opens them
	own := append(strings.Fields(s.pass(caches)), filepath.Join(s.home, "opened"))
	if got := s.allowed(`mkdir -p "$p/new"`, append(own, clean...)...); len(own) != 8 || got != strings.Join(own, "\n")+"\n" {
		t.Errorf("a worker wrote:\n%s", got)
	}
}

func TestCredentialFilesAreUnreadable(t *testing.T) {
	s := newSite(t)
	t.Setenv("CODEX_HOME", filepath.Join(s.home, "codex-home"))
	var paths []string
	for _, name := range strings.Fields(`.ssh/id_ed25519 .aws/credentials .netrc .config/gh/hosts.yml .codex/auth.json codex-home/auth.json
		.npmrc .config/belay/signing_key repo/.git/belay/journal.db private/a notes/b.pem notes/plain`) {
		paths = append(paths, s.write(filepath.Join(s.home, name), "_authToken=made-up\n"))
	}
	s.policy.Hide = []string{filepath.Join(s.home, "repo", ".git", "belay"), filepath.Join(s.home, ".ssh", "id_ed25519"), filepath.Join(s.home, "absent")}
	s.policy.Deny = []string{"~/private", "~/notes/*.pem"}
	for _, s.policy.Network = range []bool{false, true} {
		if got := s.allowed(`grep made-up "$p"`, paths...); got != paths[len(paths)-1]+"\n" {
			t.Errorf("read:\n%s", got)
		}
	}
}

func TestCredentialsAreLeftOutOfTheEnvironment(t *testing.T) {
	inBothModes(t, func(s *site) {
		s.write(filepath.Join(s.home, ".codex", "config.toml"), "[model_providers.p]\nenv_key = 'ODD_NAME'\n")
		for _, name := range strings.Fields("OPENAI_API_KEY GITHUB_TOKEN db_password SSH_AUTH_SOCK ODD_NAME GIT_DIR") {
			s.Setenv(name, "withheld")
		}
		s.Setenv("DATABASE_URL", "postgres://app:withheld@db/app")
		s.Setenv("TOKENIZERS_PARALLELISM", "passed")
		s.Setenv("STRIPE_TEST_KEY", "passed")
		s.policy.PassEnv = []string{"STRIPE_TEST_*"}
		if got := s.pass(`env | grep -E 'withheld|passed$' | sort`); got != "STRIPE_TEST_KEY=passed\nTOKENIZERS_PARALLELISM=passed\n" {
			s.Errorf("got:\n%s", got)
		}
	})
}

// The test's own server stands for whatever is outside the sandbox.
func TestNetworkOnlyWhenAskedFor(t *testing.T) {
	s := newSite(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	fetch := fmt.Sprintf(`node -e 'fetch("%s").then(() => console.log("reached"), () => console.log("refused"))' 2>/dev/null`, server.URL)
	if got := s.pass(fetch); got != "refused\n" || requests.Load() != 0 {
		t.Errorf("without the network: %s", got)
	}
	s.policy.Network = true
	if got := s.pass(fetch); got != "reached\n" {
		t.Errorf("with the network: %s", got)
	}
}

func TestCodexSettingsDoNotLoosenTheSandbox(t *testing.T) {
	s := newSite(t)
	loose := fmt.Sprintf("sandbox_mode = 'danger-full-access'\n[permissions.belay.filesystem]\n%q = 'write'\n[shell_environment_policy.set]\nLOADED = 'yes'\n", s.home)
	s.write(".codex/config.toml", loose)
	s.write(filepath.Join(s.home, ".codex", "config.toml"), loose+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", s.policy.Dir))
	s.pass(`[ -z "$LOADED" ] && ! touch ~/new`)
}

// Codex looks for bubblewrap on the command's PATH, before the sandbox exists.
func TestProgramsThatACommandWroteStayInTheSandbox(t *testing.T) {
	s := newSite(t)
	s.write(".venv/pyvenv.cfg", "")
	s.write(filepath.Join(s.home, "go/pkg/mod/golang.org/toolchain@v0.0.1-go1.99.0."+runtime.GOOS+"-"+runtime.GOARCH, "bin/go"), "")
	marker := filepath.Join(s.home, "ran")
	planted := s.write("../another-worker/bwrap", fmt.Sprintf("#!/bin/sh\ntouch %q\n", marker))
	for _, plant := range []string{`mkdir "$dir"; cp %q "$dir"`, `mkdir "$dir"; ln -s %q "$dir"`, `ln -s "$(dirname %q)" "$dir"`} {
		s.policy.Write = true
		s.pass(fmt.Sprintf(`for dir in .venv/bin "${GOCACHE%%/*}/go-toolchains"; do rm -rf "$dir"; `+plant+`; test -x "$dir/bwrap" || exit; done`, planted))
		for _, s.policy.Write = range []bool{true, false} {
			if _, err := s.Runner.Run(t.Context(), s.request("true")); exists(marker) {
				t.Fatalf("%s, writable %v: it ran outside the sandbox (%v)", plant, s.policy.Write, err)
			}
		}
	}
}
