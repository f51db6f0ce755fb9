//go:build linux

package mcp_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

const crowd = 2000

// crowded journals a workflow of 2,000 agents, a tenth of which failed, and in which every free text is said.
func (w *world) crowded(said string, steps int) {
	result, err := json.Marshal(said)
	w.must(err)
	contract := run.Contract{Plan: plan.Plan{Goal: said}, Workflow: &run.Workflow{Name: said}}
	bodies := []run.Body{&run.Created{Contract: contract, Digest: "d"}, &run.Approved{Digest: "d"}, &run.Phase{Title: said}}
	for i := range steps {
		id := fmt.Sprint("step-", i)
		bodies = append(bodies, &run.StepAdded{Key: id, Step: plan.Step{ID: id, Goal: said}}, &run.Failed{Step: id, Why: said})
	}
	for i := range crowd {
		id, model := fmt.Sprint("audit-", i), fmt.Sprint("model-", i%min(1+steps, 50))
		ended := &run.TurnEnded{Agent: id, Outcome: run.Answer, Result: json.RawMessage(`"ok"`)}
		if i%10 == 9 {
			ended = &run.TurnEnded{Agent: id, Outcome: run.Failure, Error: said}
		}
		bodies = append(bodies, &run.TurnStarted{Agent: id, Role: run.Reader, Key: id, Phase: "find", Model: config.Model{Name: model}},
			&run.Used{Agent: id, Model: model, Tokens: agent.Tokens{Input: 100, Output: 10}}, ended)
	}
	bodies = append(bodies, &run.Returned{Result: result, Failed: []string{"audit-9"}}, &run.Stopped{Exit: problem.Blocked, Reason: said})
	j, err := journal.Open(filepath.Join(w.repo, ".git", "belay"))
	w.must(err)
	defer j.Close()
	_, err = j.Create("0123abcd", run.Encode(bodies...)...)
	w.must(err)
}

func size(t testing.TB, result *sdk.CallToolResult) int {
	data, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return len(data)
}

func TestACrowdedRunIsPaged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	said := strings.Repeat("<\"\\\x01語", 400) // what grows most when it is quoted
	w.crowded(said, 60)
	c := w.connect(w.repo, inCall, nil)
	for _, tool := range []string{"workflow_status", "workflow_events", "belay_runs"} {
		if n := size(t, c.raw(tool, `{}`)); n >= 8000 {
			t.Errorf("%s gives %d bytes", tool, n)
		}
	}
	first := c.call("workflow_status", `{}`)
	equal(t, fmt.Sprint(first.Counts), "map[done:1800 failed:200]")
	equal(t, first.Agents[0].ID, "audit-9")
	has(t, first.More, `"result"`)
	second := c.call("workflow_status", fmt.Sprintf(`{"agents_offset":%d}`, first.NextAgents))
	equal(t, second.Agents[0].ID, fmt.Sprint("audit-", 9+10*len(first.Agents)))
	last := c.call("workflow_status", `{"agents_offset":1999}`)
	equal(t, fmt.Sprint(len(last.Agents), last.NextAgents), "1 0")
	equal(t, decode[string](t, c.text("belay_show", `{"part":"result"}`)), said)
}

// BenchmarkStatus compares a call to a running server with a run of the command.
func BenchmarkStatus(b *testing.B) {
	w := newWorld(b, "")
	w.crowded("it gave no valid answer", 0)
	c := w.connect(w.repo, inCall, nil)
	b.Run("mcp", func(b *testing.B) {
		var result *sdk.CallToolResult
		for b.Loop() {
			result = c.raw("workflow_status", `{}`)
		}
		b.ReportMetric(float64(size(b, result)), "bytes")
	})
	b.Run("cli", func(b *testing.B) {
		var out []byte
		var err error
		for b.Loop() {
			if out, err = w.command("belay", "status", "--json").Output(); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(len(out)), "bytes")
	})
}
