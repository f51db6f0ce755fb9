//go:build linux

package mcp_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/run"
)

func TestOnlyTheUserApproves(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fixes)
	mute := w.connect(w.repo, inCall, nil)
	id := mute.call("belay_plan", fixGreeting).ID
	has(t, mute.fails("belay_approve", `{}`), `"user_must_type":"belay approve `+id+`"`, `"state":"proposed"`)
	has(t, mute.fails("belay_resume", `{}`), `"user_must_type":"belay resume `+id+`"`)
	has(t, mute.fails("belay_cancel", `{}`), `"user_must_type":"belay cancel `+id+`"`)
	for _, argument := range []string{"confirm", "yes", "approve", "policy"} {
		has(t, mute.fails("belay_approve", `{"`+argument+`":true}`), argument)
	}

	for _, version := range []string{inCall, roundTrip} {
		for reply, want := range map[string]string{
			`{"action":"decline"}`:                            "user_must_type",
			`{"action":"cancel","content":{"approve":true}}`:  "user_must_type",
			`{"action":"accept"}`:                             "user_must_type",
			`{"action":"accept","content":{"approve":false}}`: "you did not agree",
		} {
			c := w.connect(w.repo, version, func(string) *sdk.ElicitResult { return answer(reply) })
			has(t, c.fails("belay_approve", `{}`), want)
			has(t, c.lastAsked(), "Fix the greeting", "grep -q good src/a.txt", "belay plan show "+id)
			equal(t, strings.HasPrefix(c.lastAsked(), "Approve this plan?\n"), true)
		}
	}
	equal(t, w.latest().State, run.StateProposed)
	equal(t, len(w.model.Requests()), 0)

	equal(t, w.connect(w.repo, roundTrip, agrees).call("belay_approve", `{}`).State, run.StatePaused)
	has(t, w.sh("belay history"), "approved by elicitation")
	// An approved plan does not approve a larger budget.
	has(t, mute.fails("belay_resume", `{"max_ops":500}`), "user_must_type", `"state":"proposed"`)
}

func TestAnAnswerAppliesOnlyToWhatWasShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	agent := w.connect(w.repo, inCall, nil)
	agent.call("belay_plan", fixGreeting)
	for _, version := range []string{inCall, roundTrip} {
		c := w.connect(w.repo, version, func(message string) *sdk.ElicitResult {
			agent.call("belay_revise", `{"plan":"{goal: Other `+version+`, steps: [{id: all, goal: All, scope: [src], checks: ['true']}]}"}`)
			return agrees(message)
		})
		has(t, c.fails("belay_approve", `{}`), "the plan changed while you were looking at it")
	}

	c := w.connect(w.repo, roundTrip, agrees)
	result, err := c.session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "belay_approve", RequestState: "stale", InputResponses: sdk.InputResponseMap{"question": agrees("")},
	})
	w.must(err)
	has(t, result.Content[0].(*sdk.TextContent).Text, "no longer open")

	// A plan that is too long for a dialog is never approved from part of it.
	c.call("belay_revise", `{"plan":"{goal: Long, steps: [{id: all, goal: `+strings.Repeat("word ", 14000)+`, scope: [src], checks: ['true']}]}"}`)
	has(t, c.fails("belay_approve", `{}`), "user_must_type")
	equal(t, w.latest().State, run.StateProposed)
}

func TestTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	list, err := w.connect(w.home, inCall, nil).session.ListTools(t.Context(), nil)
	w.must(err)
	var readOnly, others []string
	for _, tool := range list.Tools {
		equal(t, *tool.Annotations.OpenWorldHint, tool.Name == "belay_plan" || tool.Name == "belay_pr")
		if tool.Annotations.ReadOnlyHint {
			readOnly = append(readOnly, tool.Name)
		} else {
			others = append(others, tool.Name)
		}
	}
	slices.Sort(readOnly)
	slices.Sort(others)
	equal(t, strings.Join(readOnly, " "), "belay_receipt belay_runs belay_show belay_status workflow_agent_detail "+
		"workflow_api workflow_events workflow_list workflow_preview workflow_status workflow_validate")
	equal(t, strings.Join(others, " "), "belay_amend belay_answer belay_approve belay_cancel belay_check belay_finalize belay_gate belay_pause belay_plan belay_pr belay_prewalk "+
		"belay_rebase belay_reject belay_resume belay_retry belay_review belay_revise belay_rollback belay_stop belay_submit belay_watch "+
		"workflow_pause workflow_restart_agent workflow_resume workflow_run workflow_save workflow_stop workflow_stop_agent")

	checkout, _ := filepath.Abs("../..")
	for name := range strings.FieldsSeq(w.sh(`grep -rohE '(belay|workflow)_[a-z_]+' "$1"/plugins "$1"/docs/codex.md "$1"/internal/mcp/instructions.md`, checkout)) {
		if !slices.Contains(readOnly, name) && !slices.Contains(others, name) {
			t.Errorf("a skill or the manual names %s, which is no tool", name)
		}
	}

	w.env = append(w.env, "BELAY_AGENT=1")
	list, err = w.connect(w.repo, inCall, nil).session.ListTools(t.Context(), nil)
	w.must(err)
	equal(t, len(list.Tools), 0)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	has(t, w.connect(w.home, inCall, nil).fails("belay_status", `{}`), "not in a git repository", "give its path as cwd")
	c := w.connect(w.repo, inCall, nil)
	for _, test := range [][3]string{
		{"belay_status", `{}`, "no runs yet"},
		{"belay_status", `{"cwd":"nowhere"}`, "cwd must be a directory"},
		{"belay_status", `{"wait":-1}`, `wait\" must be a whole number, not negative`},
		{"belay_status", `{"run":7}`, `run\" must be a string`},
		{"belay_status", `{"run":null}`, "no runs yet"},
		{"belay_status", `[]`, "must be a JSON object"},
		{"belay_plan", `{"goal":"x","check":["true"]}`, `checks`},
		{"belay_plan", `{}`, "say what to do"},
		{"belay_plan", `{"goal":"x","scope":["src"]}`, "needs a check"},
		{"belay_plan", `{"goal":"x","scope":"src"}`, `scope\" must be a list of strings`},
		{"belay_plan", `{"goal":"x","scope":[1]}`, `scope\" must be a list of strings`},
		{"belay_plan", `{"goal":"x","ports":8080}`, `ports\" must be a list of whole numbers`},
		{"belay_plan", `{"goal":"x","ports":["8080"]}`, `ports\" must be a list of whole numbers`},
		{"belay_plan", `{"goal":"x","runners":"yes"}`, `runners\" must be true or false`},
		{"belay_plan", `{"goal":"x","max_repairs":"2"}`, `max_repairs\" must be a whole number`},
		{"belay_plan", `{"goal":"x","model_map":{"worker":1}}`, `model_map\" must be an object of strings`},
		{"belay_plan", `{"goal":"x","max_time":"soon"}`, "max_time must be"},
		{"belay_plan", `{"plan":"x","plan_file":"y"}`, "not both"},
		{"belay_plan", `{"from":"GONE.md"}`, "cannot read the document"},
		{"belay_prewalk", `{"goal":"x","checks":["true"]}`, "add a scope"},
		{"belay_receipt", `{"format":"pdf"}`, "pdf"},
		{"workflow_run", `{"workflow":"bug-swep"}`, "bug-sweep"},
		{"workflow_run", `{"workflow":""}`, `needs the argument \"workflow`},
		{"workflow_stop_agent", `{"agent":""}`, `needs the argument \"agent`},
	} {
		has(t, c.fails(test[0], test[1]), test[2])
	}
	equal(t, c.text("belay_runs", `{}`), `{"runs":[]}`)
}
