//go:build linux

package mcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/run"
)

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fixes)
	script, _ := filepath.Abs("testdata/client.mjs")
	packages, _ := filepath.Abs("../../.tools/mcp")
	for _, era := range []string{"legacy", roundTrip} {
		w.sh(`node "$@" > ../receipt.json; belay verify ../receipt.json`, script, packages, era)
		equal(t, w.sh(`git show "$1":src/a.txt`, w.latest().Branch), "good\n")
	}
}

func TestRoadmapOutlivesTheServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `planner
  wait planned
  say {"goal":"Greet","checks":[],"done":[],"steps":[{"id":"greet","goal":"Say good","scope":["src"],"checks":["grep -q good src/a.txt"]}]}
worker
  wait worked
  sh echo bad > src/a.txt
worker
  sh echo good > src/a.txt
`)
	w.write("repo/src/ROADMAP.md", "Greet kindly.\n")
	// The server is outside the repository, and files are found from the call's directory.
	c := w.connect(w.home, inCall, agrees)
	s := c.call("belay_plan", `{"cwd":"repo/src","from":"ROADMAP.md","max_repairs":0,"human":true}`)
	equal(t, s.State, run.StateRunning)
	w.must(c.session.Close())
	w.write("planned", "")

	c = w.connect(w.repo, inCall, agrees)
	has(t, c.settles(run.StateProposed).Plan, "src/ROADMAP.md", "Step greet")
	has(t, c.text("belay_show", `{"part":"yaml"}`), "id: greet")
	s = c.call("belay_resume", `{"run":"`+s.ID[:4]+`"}`)
	equal(t, s.Watch, "belay watch "+s.ID)
	equal(t, c.call("belay_status", `{"wait":1}`).State, run.StateRunning)
	w.must(c.server.Process.Kill())
	w.write("worked", "")

	c = w.connect(w.repo, roundTrip, agrees)
	c.settles(run.StateBlocked)
	has(t, c.fails("belay_finalize", `{}`), "cannot be finalized", `"exit":3`)
	c.call("belay_check", `{}`) // The failed check runs again, in the background.
	has(t, c.settles(run.StateBlocked).Reason, "grep -q good src/a.txt failed")
	has(t, c.text("belay_show", `{"part":"logs","offset":-2000}`), "grep -q good src/a.txt failed")
	c.call("belay_retry", `{"note":"Be kind"}`)
	equal(t, c.settles(run.StatePaused).Steps[0].State, "waiting")
	has(t, c.text("belay_review", `{}`), `"decision":"PASS"`, `"passed":true`)
	has(t, c.text("belay_show", `{"part":"diff"}`), "+good")
	has(t, w.connect(w.repo, inCall, nil).fails("belay_approve", `{"step":"greet"}`), `"user_must_type":"belay approve `+s.ID+` --step greet"`)
	s = c.call("belay_approve", `{"step":"greet"}`)
	has(t, c.lastAsked(), "Changes: src/a.txt")
	c.call("belay_resume", `{}`)
	c.settles(run.StatePassed)
	// A change that came before the call ends the wait at once.
	c.call("belay_status", fmt.Sprintf(`{"wait":240,"after":%d}`, s.Seq))
	c.call("belay_finalize", `{"merge":true}`) // A merge may run checks, so it detaches.
	c.settles(run.StateFinalized)
	equal(t, w.sh("cat src/a.txt"), "good\n")
	has(t, c.text("belay_receipt", `{}`), "elicitation", "greet")
}

func TestWorkflow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `agent Ask slow
  signal hung
  hang
agent Ask slow
  say At last.
agent
  say Quickly.
`)
	w.write("repo/pair.js", `export const meta = { name: "pair", description: "Asks twice" }
const first = await agent("Ask " + args.first, { label: "quick" })
return [first, ...await parallel([() => agent("Ask slow", { label: "slow" })])]
`)
	w.write("repo/broken.js", "export const meta = { name: \"broken\" }\nreturn (\n")
	c := w.connect(w.repo, roundTrip, agrees)
	const pair = `{"workflow":"pair.js","args":{"first":"quick"}}`
	has(t, c.text("workflow_api", `{}`), "pipeline")
	has(t, c.fails("workflow_validate", `{"workflow":"broken.js"}`), "broken.js:2")
	has(t, c.text("workflow_validate", pair), `"valid":true`, `"writes":false`)
	has(t, c.text("workflow_preview", pair), "1 agent (quick)", "read-only")
	equal(t, c.call("workflow_run", pair).State, run.StateRunning)
	w.sh(`for i in $(seq 1200); do test -e ../hung && exit; sleep 0.05; done; exit 1`)

	c.call("workflow_stop_agent", `{"agent":"slow"}`)
	equal(t, c.settles(run.StateBlocked).Agents[0].ID, "slow")
	c.call("workflow_restart_agent", `{"agent":"slow"}`)
	equal(t, string(c.settles(run.StateFinalized).Result), `["Quickly.","At last."]`)
	detail := c.text("workflow_agent_detail", `{"agent":"quick"}`)
	has(t, detail, `"result":"Quickly."`)
	equal(t, strings.Count(detail, "Ask quick"), 1)
	has(t, c.text("workflow_events", `{"cursor":1}`), `{"events":[{"seq":2,`, `"kind":"finalized"`)
	has(t, c.text("workflow_save", `{"name":"pairs"}`), ".belay/workflows/pairs.js")
	has(t, c.text("workflow_list", `{}`), `"name":"pairs"`, `"name":"bug-sweep"`, `"workflow":"pair"`)
}

func TestPauseStopAndCancel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "worker\n  hang\n")
	c := w.connect(w.repo, inCall, agrees)
	id := c.call("belay_plan", fixGreeting).ID
	c.call("belay_resume", `{}`)

	has(t, c.fails("belay_watch", `{}`), `"next":["belay watch `+id+`"]`)
	w.write("my bin/tmux", "#!/bin/sh\nprintf '%s\\n' \"$PWD\" \"$@\" > ../opened\n")
	w.env = append(w.env, "TMUX=pretend")
	has(t, w.connect(w.repo, inCall, nil).text("belay_watch", `{}`), `"opened_in":"tmux"`)
	has(t, w.sh("cat ../opened"), w.repo+"\nsplit-window\n", w.bin+"/belay\nwatch\n"+id+"\n")

	equal(t, c.call("belay_stop", `{}`).State, run.StatePaused)
	equal(t, c.call("belay_pause", `{}`).State, run.StatePaused)
	equal(t, c.call("belay_cancel", `{}`).State, run.StateCancelled)
}

func TestPortsAreTerms(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fixes)
	c := w.connect(w.repo, inCall, agrees)
	const request = `{"goal":"Greet","scope":["src"],"checks":["true"],"ports":`
	has(t, c.fails("belay_plan", request+`[0]}`), "from 1 to 65535")
	has(t, c.call("belay_plan", request+`[46379,45432,46379]}`).Plan, "45432, 46379\n")
}
