//go:build linux

package mcp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/run"
)

func TestNoToolShowsASecret(t *testing.T) {
	t.Parallel()
	const secret = "Kp3fileSecret97y"
	w := newWorld(t, "agent\n  say Found "+secret+"\n")
	w.write("repo/src/.env", "API_TOKEN="+secret+"\n")
	w.write("repo/quote.js", `export const meta = { name: "quote", description: "Quotes what it finds" }
const said = await agent("Look around", { label: "looker" })
phase(said)
return said
`)
	c := w.connect(w.repo, inCall, agrees)
	c.call("workflow_run", `{"workflow":"quote.js"}`)
	c.settles(run.StateFinalized)
	for _, call := range [][2]string{
		{"belay_status", `{}`}, {"belay_pause", `{}`}, {"workflow_events", `{}`}, {"workflow_agent_detail", `{"agent":"looker"}`},
		{"belay_show", `{"part":"status"}`}, {"belay_show", `{"part":"history"}`}, {"belay_show", `{"part":"result"}`}, {"belay_show", `{"part":"logs"}`},
	} {
		if said := c.text(call[0], call[1]); strings.Contains(said, secret) || !strings.Contains(said, "Found [redacted]") {
			t.Errorf("%s %s gave %s", call[0], call[1], said)
		}
	}
}

// The check waits for a file, so a call that ran it itself would never return.
func TestRollbackAndFinalizeLeaveChecksToAnotherProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "worker\n  sh echo new > src/{step}.txt\n")
	hold := filepath.Join(w.home, "control", "hold")
	w.write("control/keep", "")
	check := `["while test -e '` + hold + `'; do sleep 0.05; done"]`
	w.write("plan.yaml", "goal: Two files\nsteps:\n"+
		"- {id: one, goal: One, scope: [src/one.txt], checks: "+check+"}\n"+
		"- {id: two, goal: Two, scope: [src/two.txt], checks: "+check+"}\n")
	w.sh(`belay config set sandbox.readable "$1"`, filepath.Dir(hold))
	c := w.connect(w.repo, inCall, agrees)
	c.call("belay_plan", `{"plan_file":"../plan.yaml"}`)
	c.call("belay_resume", `{"parallel":1}`)
	c.settles(run.StatePassed)
	detaches := func(tool, args string) {
		t.Helper()
		w.write("control/hold", "")
		equal(t, c.call(tool, args).State, run.StateRunning)
		equal(t, c.call("belay_status", `{"wait":1}`).State, run.StateRunning)
		w.must(os.Remove(hold))
		w.sh("belay watch || true")
	}

	detaches("belay_rollback", `{"step":"one"}`)
	equal(t, w.latest().Gated, 1)

	c.call("belay_resume", `{}`)
	c.settles(run.StatePassed)
	// The user's branch moves, so a merge must run the checks again.
	w.sh(`echo moved > other.txt; git add other.txt; git commit -qm moved`)
	detaches("belay_finalize", `{"merge":true}`)
	equal(t, w.latest().State, run.StateFinalized)
	equal(t, w.sh("cat src/one.txt src/two.txt other.txt"), "new\nnew\nmoved\n")
}
