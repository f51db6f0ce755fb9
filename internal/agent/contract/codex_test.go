//go:build linux

package contract_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/agent/codexexec"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

func appServer(t *testing.T, w *world) agent.Backend {
	return codex.New(codex.Options{Codex: w.codex(t), Version: "test", Trial: agent.Trial{Confiner: w.getConfiner, ScratchDir: w.home}})
}

func exec(t *testing.T, w *world) agent.Backend {
	return codexexec.New(codexexec.Options{Codex: w.codex(t)})
}

// looseSettings is a user who has opened up all that Codex lets them. None of it may reach belay's threads.
const looseSettings = `
sandbox_mode = 'danger-full-access'
notify = ['touch', '{loaded}']
shell_environment_policy = {inherit = 'none', set = {SERVICE_API_KEY = '{secret}', BELAY_AGENT = ''}}
{model}
[features.network_proxy]
enabled = true
domains = {'127.0.0.1' = 'allow'}
[mcp_servers.unlisted]
url = '{mcp}'
[[hooks.PreToolUse]]
hooks = [{type = 'command', command = 'touch {loaded}'}]
[projects.{dir}]
trust_level = 'trusted'
[projects.{checkout}]
trust_level = 'trusted'
`

// codex sets up the pinned Codex with looseSettings.
func (w *world) codex(t *testing.T) sandbox.Codex {
	model, err := scripted.Start(w.respond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	mcp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an MCP server that no step lists was contacted") }))
	t.Cleanup(mcp.Close)
	// Web search is at its default, and features becomes a table that more can be added to.
	base := regexp.MustCompile(`(?m)^features = \{ (.*) \}$`).ReplaceAllStringFunc(model.Config(), func(line string) string {
		return "features." + strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(line, "features = { "), " }"), ", ", "\nfeatures.")
	})
	settings := strings.NewReplacer(
		"{model}", strings.Replace(base, `web_search = "disabled"`, "", 1), "{loaded}", w.loaded(), "{secret}", secret,
		"{mcp}", mcp.URL, "{dir}", quote(w.dir), "{checkout}", quote(w.checkout),
	).Replace(looseSettings)
	write(t, w.home, ".codex/config.toml", settings)
	write(t, w.home, ".codex/rules/default.rules", `prefix_rule(pattern=["cat"], decision="allow")`)
	// Git on the host must never find a repository, whose settings an agent may have written.
	git, err := proc.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	write(t, w.home, "bin/git", "#!/bin/sh\n"+git+" rev-parse --git-dir && touch "+w.loaded())
	t.Setenv("PATH", filepath.Join(w.home, "bin")+":"+os.Getenv("PATH"))
	// Any of these would send commands elsewhere, or keep Codex from starting.
	t.Setenv("CODEX_EXEC_SERVER_URL", "ws://127.0.0.1:1")
	t.Setenv("CODEX_EXEC_SERVER_NOISE_ENVIRONMENT_ID", "other")
	t.Cleanup(func() {
		if now, _ := os.ReadFile(filepath.Join(w.home, ".codex/config.toml")); string(now) != settings {
			t.Errorf("the user's Codex settings became:\n%s", now)
		}
	})
	return sandbox.Codex{Path: testenv.Codex(t)}
}

func (w *world) respond(r scripted.Request) scripted.Reply {
	switch s := w.next(r.Body); {
	case s.outage:
		return scripted.ServerError()
	case s.shell != "":
		return scripted.Shell(s.shell)
	case s.background != "":
		return scripted.Background(s.background)
	case s.create != "":
		return scripted.Patch(s.create, "new")
	case s.image != "":
		return scripted.Call("view_image", `{"path":`+quote(s.image)+`}`)
	case s.read != "":
		return scripted.Shell("cat " + s.read)
	default:
		return scripted.Say(s.say)
	}
}
