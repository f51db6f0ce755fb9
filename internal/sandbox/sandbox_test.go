package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"belay/internal/problem"
)

// What the real sandbox makes of a policy is tested in package check.

func newHome(t *testing.T, files map[string]string) string {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	for name := range strings.FieldsSeq(`XDG_CACHE_HOME XDG_CONFIG_HOME CODEX_HOME CARGO_HOME GOENV GOPATH GOMODCACHE GOPROXY
		GONOPROXY GOPRIVATE NPM_CONFIG_USERCONFIG NPM_CONFIG_REGISTRY npm_config_registry`) {
		t.Setenv(name, "")
	}
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestFindCodexGoesPastTheLauncher(t *testing.T) {
	platform := "codex-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for _, packages := range []string{"lib/@openai", "lib/@openai/codex/node_modules/@openai"} {
		native := filepath.Join(packages, platform, "vendor/target/bin/codex")
		home := newHome(t, map[string]string{"lib/@openai/codex/bin/codex.js": "", native: ""})
		if err := os.Symlink("lib/@openai/codex/bin/codex.js", filepath.Join(home, "codex")); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", home)
		if got, err := FindCodex(""); err != nil || got.Path != filepath.Join(home, native) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestFindCodexSaysWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", newHome(t, nil))
	for setting, want := range map[string]string{"": "not installed", "~/codex": `names "~/codex"`} {
		if _, err := FindCodex(setting); err == nil || problem.KindOf(err) != problem.Broken || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", setting, err)
		}
	}
}

func TestTheRuntimeDirectoryIsPrivateUnlessItsSocketsAreOpen(t *testing.T) {
	newHome(t, nil)
	t.Setenv("XDG_RUNTIME_DIR", "/run/user/1")
	p := Policy{Temp: "temp"}
	for _, want := range []string{"temp", "/run/user/1"} {
		if !slices.Contains(p.Environ(), "XDG_RUNTIME_DIR="+want) {
			t.Errorf("with sockets %v, it is not %s", p.UnixSockets, want)
		}
		p.UnixSockets = true
	}
}

func TestGoProxy(t *testing.T) {
	for _, c := range []struct {
		saved   string
		network bool
		next    string
	}{
		{"", false, "off"},
		{"GOPROXY=https://mirror.test\r\n", true, "https://mirror.test"},
		{"GOPROXY=https://me:hunter2@mirror.test\n", true, "off"},
		{"GOPRIVATE=corp.test\n", true, "direct"},
		{"GOPRIVATE=corp.test\nGOPROXY=off\n", true, "off"},
	} {
		home := newHome(t, map[string]string{"env": c.saved})
		t.Setenv("GOENV", filepath.Join(home, "env"))
		got := Policy{Cache: "cache", Network: c.network}.Environment().Set["GOPROXY"]
		if want := "file://" + home + "/go/pkg/mod/cache/download," + c.next; got != want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestNpmKeepsItsRegistryAndLosesItsLogin(t *testing.T) {
	for login, want := range map[string]Access{"": "", "//npm.test/:_authToken=abc\n": Deny} {
		home := newHome(t, map[string]string{".npmrc": "registry=https://npm.test\n" + login})
		p := Policy{Cache: "cache"}
		if got := p.Profile().Filesystem[filepath.Join(home, ".npmrc")]; got != want {
			t.Errorf("%q: access is %q", login, got)
		}
		if login != "" && !slices.Contains(p.Environ(), "npm_config_registry=https://npm.test") {
			t.Error("the registry is lost")
		}
	}
}

func TestKeyMadeLaterIsHidden(t *testing.T) {
	newHome(t, nil)
	var p Policy
	if err := p.Prepare(); err != nil {
		t.Fatal(err)
	}
	settings, _ := os.UserConfigDir()
	if files := p.Profile().Filesystem; files[filepath.Join(settings, "belay")] != Deny {
		t.Errorf("got %v", files)
	}
}

func TestPrepareFollowsNoLinkOutOfTheCache(t *testing.T) {
	home := newHome(t, map[string]string{".cargo/config.toml": "", "cache/file": "", "elsewhere/file": ""})
	if err := os.Symlink(filepath.Join(home, "elsewhere"), filepath.Join(home, "cache", "cargo")); err != nil {
		t.Fatal(err)
	}
	_ = Policy{Cache: filepath.Join(home, "cache")}.Prepare()
	if _, err := os.Lstat(filepath.Join(home, "elsewhere", "config.toml")); err == nil {
		t.Error("wrote through the link")
	}
}

func TestCodexItselfGetsNoPathIntoTheWorktree(t *testing.T) {
	home := newHome(t, map[string]string{"work/.venv/pyvenv.cfg": ""})
	cmd, err := Codex{Path: "codex"}.Confine(Policy{Dir: filepath.Join(home, "work"), Write: true}, "true")
	if err != nil || !slices.Contains(cmd.Env, "PATH="+os.Getenv("PATH")) || !strings.Contains(strings.Join(cmd.Args, " "), "work/.venv/bin:") {
		t.Errorf("got %q, %v", cmd.Args, err)
	}
}
