//go:build linux

package mcp_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"belay/internal/run"
	"belay/internal/scripted"
	"belay/internal/scripted/play"
)

// trustHooks does what a user does in Codex's /hooks.
func (s *session) trustHooks() {
	type hook struct{ Key, CurrentHash string }
	hooks := decode[struct{ Data []struct{ Hooks []hook } }](s, s.request("hooks/list", fmt.Sprintf(`{"cwds":[%q]}`, s.repo))).Data[0].Hooks
	equal(s, len(hooks), 2)
	for _, h := range hooks {
		s.request("config/value/write", fmt.Sprintf(`{"keyPath":"hooks.state","mergeStrategy":"upsert","value":{%q:{"trusted_hash":%q}}}`, h.Key, h.CurrentHash))
	}
}

func TestCodexCompletesARunThroughThePlugin(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fixes)
	w.allowPlugins(w.ownMarketplace())
	// Belay's agents can reach the model only if its key's variable, and CODEX_HOME, are forwarded.
	w.sh(`echo 'env_key = "HOUSE_PHRASE"' >> "$CODEX_HOME/config.toml"; belay plugin install`)
	w.env = append(w.env, "HOUSE_PHRASE=open")
	s := w.codex()
	has(t, s.request("skills/list", fmt.Sprintf(`{"cwds":[%q]}`, w.repo)),
		`"belay:checkpoint"`, `"belay:roadmap"`, `"belay:resume"`, `"belay:ship"`, `"belay:workflow"`, `"belay:prewalk"`, `"name":"prewalk"`)

	// With full access and no approvals, Codex must not answer for the user.
	last := s.say("never", "danger-full-access", "Use belay", follow("belay_plan", fixGreeting))
	has(t, last.Output, "user_must_type", "belay resume "+w.latest().ID)
	equal(t, w.latest().State, run.StateProposed)
	equal(t, len(s.asked), 0)
	users := []string{last.Thread}

	last = s.say("on-request", "read-only", "$belay:checkpoint fix it", follow("belay_plan", fixGreeting))
	has(t, string(last.Body), "name the narrowest")
	has(t, last.Output, "Fix the greeting", "PASS")
	equal(t, len(s.asked), 2)
	has(t, s.asked[0], "grep -q good src/a.txt", "Approve this plan?")
	equal(t, w.latest().State, run.StateFinalized)
	equal(t, w.sh(`belay receipt -o ../r.json; belay verify ../r.json >&2; git show "$1":src/a.txt`, w.latest().Branch), "good\n")
	users = append(users, last.Thread)

	for _, r := range w.model.Requests() {
		own := r.Thread == users[0] || r.Thread == users[1]
		equal(t, bytes.Contains(r.Body, []byte("belay:checkpoint")), own)
	}
}

func TestPrewalkOutlivesCodex(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `worker
  wait quit
  todo edit, finish
  patch src/a.txt good
worker
  say All done.
`)
	w.allowPlugins(w.ownMarketplace())
	w.sh("belay plugin install")
	s := w.codex()
	last := s.say("on-request", "read-only", "$prewalk fix the greeting", func(r scripted.Request) scripted.Reply {
		return r.Steps(tool("belay_prewalk", `{"goal":"fix the greeting"}`), scripted.Say("It has started."))
	})
	has(t, string(last.Body), "Belay runs both models")
	has(t, s.asked[0], "This edits your checkout itself")
	has(t, last.Output, "belay watch")
	s.quit()
	w.write("quit", "")
	equal(t, w.connect(w.repo, inCall, nil).settles(run.StateFinalized).Usage[0].Model, "gpt-5.6-sol")
	equal(t, w.sh("cat src/a.txt"), "good\n")
}

func TestOwnAgentsGetNoToolsOrHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "worker\n  wait helped\n  sh echo good > src/a.txt\n")
	w.allowPlugins(w.ownMarketplace())
	// Codex starts belay through a script that notes each start.
	w.write("spy/belay", "#!/bin/sh\necho \"$1\" >> '"+w.home+"/started'\nexec '"+w.bin+"/belay' \"$@\"\n")
	w.sh(`belay plugin install; codex mcp add renamed -- "$2/belay" mcp; touch ../started
sed -i "s|$1|$2|" "$3"/.mcp.json "$3"/hooks/hooks.json; codex plugin add belay@belay`,
		w.bin, filepath.Join(w.home, "spy"), filepath.Join(w.ownMarketplace(), "plugins", "belay"))
	w.codex().trustHooks()

	const helperModel = "gpt-6-luna"
	delegate := func(r scripted.Request) scripted.Reply {
		return r.Steps(scripted.Spawn("helper", "Look around", helperModel), scripted.Say("Done."))
	}
	w.user.Store(new(func(r scripted.Request) (scripted.Reply, bool) {
		if r.Model == helperModel {
			w.write("helped", "")
			return scripted.Say("Done."), true
		}
		return delegate(r), r.Step == 0 && play.Role(r.Instructions) == "worker"
	}))
	w.sh(`for backend in app-server exec; do belay run Fix --scope src --check true --yes --backend $backend; done`)
	equal(t, w.sh("cat ../started"), "")

	// The user's own thread does get both.
	w.sh("belay plan Fix --scope src --check true")
	w.codex().say("never", "read-only", "Delegate", delegate)
	w.sh(`for i in $(seq 600); do belay history | grep -q stopped && exit; sleep 0.1; done; belay history; exit 1`)
	has(t, w.sh("belay history"), "observed outside the run: Codex sub-agent", "started")
	has(t, w.sh("cat ../started"), "mcp", "hook")
	equal(t, w.latest().State, run.StateProposed)
}

func TestInstallAndUninstall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	has(t, w.sh("! belay plugin install 2>&1"), "plugins are turned off", "codex features enable plugins")
	checkout, _ := filepath.Abs("../..")
	w.allowPlugins(checkout)
	w.allowPlugins(w.ownMarketplace())
	before := w.sh(`cat "$CODEX_HOME/config.toml"`)
	has(t, w.sh("belay plugin status --json"), `"state":"not-installed"`)

	// The checkout is a marketplace too, and installing takes over from it.
	has(t, w.sh(`cd ..; codex plugin marketplace add "$1"; codex plugin add belay@belay; codex mcp get belay`, checkout), "command: belay")
	has(t, w.sh("belay plugin install; belay plugin install --json"), `"state":"installed"`, `"prewalk":true`, w.ownMarketplace())
	has(t, w.sh("codex mcp get belay"), "command: "+w.bin+"/belay")

	w.sh(`belay config set sandbox.pass_env MY_SETTING`)
	has(t, w.sh("belay plugin status --json"), `"state":"outdated"`)
	w.must(os.RemoveAll(w.ownMarketplace()))
	has(t, w.sh("! belay plugin status 2>&1"), "Next: belay plugin install")
	has(t, w.sh("belay plugin install; codex mcp get belay"), "MY_SETTING")

	w.sh(`belay plugin uninstall; belay plugin uninstall; test ! -L ~/.agents/skills/prewalk; test ! -e "$1"`, w.ownMarketplace())
	equal(t, w.sh(`cat "$CODEX_HOME/config.toml"`), before)

	w.write(".agents/skills/prewalk/SKILL.md", "mine")
	has(t, w.sh("belay plugin install; belay plugin uninstall"), "is another skill")
	equal(t, w.sh("cat ~/.agents/skills/prewalk/SKILL.md"), "mine")
}

func TestHookIsHarmless(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	const hook = `printf '{"hook_event_name":"SubagentStop","agent_id":"a","cwd":"%s"}' "$1" | belay hook 2>&1; test ! -e .git/belay`
	equal(t, w.sh(hook, w.home)+w.sh(hook, w.repo), "")
	// Exit 2 would tell Codex to keep the sub-agent going.
	has(t, w.sh(`for input in '' '{' '{"hook_event_name":"Stop"}'; do echo "$input" | belay hook || echo $?; done`), "1\n1\n1\n")
}
