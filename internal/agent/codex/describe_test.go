package codex

import (
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

func TestDescribeAndCheckPair(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", "")
	info, err := f.Describe(t.Context())
	must(t, err)
	model, err := info.Resolve(config.Model{})
	must(t, err)
	if info.Version != "0.177.4" || info.Provider != "scripted" || !info.Custom || model.Name != "gpt-6.3-astra" || model.Effort == "" {
		t.Errorf("described %+v, with the default %+v", info, model)
	}
	must(t, f.CheckPair(t.Context(), "gpt-5.6-sol", "gpt-5.6-luna"))
	must(t, f.CheckPair(t.Context(), "gpt-5.6-sol", "local-model"))
	if err := f.CheckPair(t.Context(), "gpt-5.6-sol", "gpt-5.5"); problem.KindOf(err) != problem.Usage {
		t.Errorf("a pair that compacts gave %v", err)
	}

	f.write(f.configPath(), f.model.Config()+"requires_openai_auth = true\n")
	f.restart()
	if _, err = f.Describe(t.Context()); faultKind(err) != agent.LoggedOut || !strings.Contains(err.Error(), "codex login") {
		t.Errorf("logged out: %v", err)
	}
	if n := len(f.model.Requests()); n > 0 {
		t.Errorf("%d model requests", n)
	}
}

func TestACodexThatCannotStartSaysWhy(t *testing.T) {
	f := &fixture{TB: t}
	program := filepath.Join(t.TempDir(), "codex")
	f.write(program, "#!/bin/sh\necho 'unrecognized subcommand' >&2\nexit 2\n")
	for path, want := range map[string]string{program: "unrecognized subcommand", program + "-absent": "no such file"} {
		f.options.Codex = sandbox.Codex{Path: path}
		f.restart()
		_, err := f.Describe(t.Context())
		if err == nil || faultKind(err) != "" {
			t.Fatalf("%s gave %v", path, err)
		}
		has(t, err.Error(), want, "codex doctor")
	}
}

func TestACodexThatIsTooOldIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", "")
	for name, script := range map[string]string{
		"with no app-server": `[ "$1" = --version ] && echo codex-cli 0.20.0 || exit 2`,
		"with one":           f.options.Codex.Path + ` "$@" | sed -u 's|belay/[0-9.]*|belay/0.20.0|'`,
	} {
		f.options.Codex.Path = filepath.Join(f.home, name)
		f.write(f.options.Codex.Path, "#!/bin/sh\n"+script)
		f.restart()
		_, described := f.Describe(t.Context())
		_, opened := f.Open(t.Context(), f.worker())
		for _, err := range []error{described, opened} {
			if faultKind(err) != agent.Unsupported {
				t.Fatalf("%s: got %v", name, err)
			}
			has(t, err.Error(), MinVersion, "0.20.0")
		}
		f.options.Codex.Path = testenv.Codex(t)
	}
}

func TestACodexThatIgnoresTheSandboxIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Say("")), "", "")
	wrapper := filepath.Join(f.home, "bin", "codex")
	f.write(wrapper, "#!/bin/sh\n"+`sed -u 's/"environments":\[{/"unknown":[{/' | `+f.options.Codex.Path+` "$@"`)
	f.options.Codex.Path = wrapper
	f.restart()
	if _, err := f.Open(t.Context(), f.worker()); faultKind(err) != agent.Unsupported {
		t.Errorf("got %v", err)
	}
}
