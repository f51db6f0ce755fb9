//go:build linux

package mcp_test

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/run"
)

func TestTheUserAnswersAWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `worker
  say {"outcome":"blocked","question":"May I add the module?","needs":{"paths":["deps.txt"]}}
worker
  say {"outcome":"blocked","question":"Version 1 or 2?"}
worker Take version 2
  sh echo good > src/a.txt; echo 2 > deps.txt
`)
	c := w.connect(w.repo, inCall, agrees)
	typing := func(version, form string) *client {
		return w.connect(w.repo, version, func(string) *sdk.ElicitResult { return answer(form) })
	}
	id := c.call("belay_plan", fixGreeting).ID
	has(t, c.fails("belay_answer", `{}`), "no question is open")
	c.call("belay_resume", `{}`)
	equal(t, c.settles(run.StatePaused).Steps[0].Question.Text, "May I add the module?")
	has(t, c.text("belay_status", `{}`), `{"action":"grant","step":"change","command":"belay answer `+id+` --step change --grant"}`)

	// No argument stands for the user's answer, and neither does a form that was left as it is.
	has(t, w.connect(w.repo, inCall, nil).fails("belay_answer", `{"grant":true}`), `"user_must_type":"belay answer `+id+` --step change --grant"`)
	for _, unanswered := range []*client{w.connect(w.repo, inCall, nil), typing(inCall, `{"action":"accept","content":{"grant":false}}`), typing(inCall, `{"action":"decline"}`)} {
		has(t, unanswered.fails("belay_answer", `{}`), `"user_must_type":"belay answer `+id+` --step change"`)
	}

	granting := typing(roundTrip, `{"action":"accept","content":{"grant":true}}`)
	granting.call("belay_answer", `{}`)
	equal(t, len(granting.asked), 1)
	has(t, granting.lastAsked(), "Grant deps.txt?", "May I add the module?")
	c.call("belay_resume", `{}`)
	equal(t, c.settles(run.StatePaused).Steps[0].Question.Text, "Version 1 or 2?")
	typing(inCall, `{"action":"accept","content":{"answer":"Take version 2"}}`).call("belay_answer", `{}`)
	c.call("belay_resume", `{}`)
	equal(t, w.sh(`git show "$1":deps.txt`, c.settles(run.StatePassed).Branch), "2\n")
	has(t, w.sh("belay history --json"), `"text":"Take version 2"`, `"by":"elicitation"`)
}

func TestGateAmendAndRebase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "worker\n  sh echo more > src/b.txt\n")
	w.sh("git switch -qc feature; echo good > src/a.txt; git commit -qam 'Say good'; git switch -q main")
	c := w.connect(w.repo, roundTrip, agrees)
	finish := func(tool, args string) run.Status {
		t.Helper()
		c.call(tool, args)
		c.settles(run.StatePassed)
		has(t, w.sh("belay history --json"), `"kind":"granted"`) // It was driven by a process of its own.
		c.call("belay_finalize", `{}`)
		c.settles(run.StateFinalized)
		return w.latest()
	}
	const gate = `{"rev":"feature","checks":["grep -q good src/a.txt"]}`
	has(t, w.connect(w.repo, inCall, nil).fails("belay_gate", gate), "user_must_type")
	c.call("belay_cancel", `{}`)
	equal(t, string(finish("belay_gate", gate).Tip)+"\n", w.sh("git rev-parse feature"))
	has(t, c.fails("belay_amend", `{"text":"More","runners":true}`), "runners.")
	has(t, c.fails("belay_amend", `{"text":"More","max_quota":0}`), "from 1 to 100")
	has(t, c.fails("belay_plan", `{"goal":"More","scope":["src"],"checks":["true"],"runners":true}`), "runners.")
	has(t, c.fails("belay_amend", `{}`), `needs the argument \"text\"`)
	equal(t, w.sh(`git show "$1":src/b.txt`, string(finish("belay_amend", `{"text":"Add more","scope":["src"],"max_quota":90,"runners":false}`).Tip)), "more\n")
	has(t, w.sh("belay history --json"), `"max_quota":90`)
	w.sh("echo moved > other.txt; git add other.txt; git commit -qm moved")
	equal(t, w.sh(`git show "$1":other.txt "$1":src/b.txt`, string(finish("belay_rebase", `{}`).Tip)), "moved\nmore\n")
}
