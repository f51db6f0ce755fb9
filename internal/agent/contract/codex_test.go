//go:build linux

package contract_test

import (
	"os"
	"path/filepath"
	"testing"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/agent/codexexec"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/testenv"
)

func appServer(t *testing.T, w *world) agent.Backend {
	return codex.New(codex.Options{Codex: w.codex(t), Version: "test"})
}

func exec(t *testing.T, w *world) agent.Backend {
	return codexexec.New(codexexec.Options{Codex: w.codex(t)})
}

// codex sets up the pinned Codex for a user who has turned its sandbox off and
// trusts the repository. Neither may reach belay's threads.
func (w *world) codex(t *testing.T) sandbox.Codex {
	model, err := scripted.Start(w.respond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(model.Close)
	settings := "sandbox_mode = 'danger-full-access'\n" + model.Config() + "[projects." + quote(w.dir) + "]\ntrust_level = 'trusted'\n"
	write(t, w.home, ".codex/config.toml", settings)
	write(t, w.home, ".codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="allow")`)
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
	case s.read != "":
		return scripted.Shell("cat " + s.read)
	default:
		return scripted.Say(s.say)
	}
}
