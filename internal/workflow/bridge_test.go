package workflow

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAgentTypeRunsWithOneNotice(t *testing.T) {
	script := inline("await agent('a', {agentType: 'Explore'}); return agent('b', {agentType: 'Explore'})")
	const notice = `[belay has no agent types, so an agent with agentType "Explore" runs as an ordinary read-only agent]`
	meta, err := Inspect(t.Context(), script, nil)
	same(t, fmt.Sprint(err, meta.Notices), "<nil> "+notice)
	h := &fakeHost{}
	same(t, h.run(t, script, ""), `"B"`)
	same(t, h.notes, notice)
}

func TestValidationRefusesAPromptThatCodexWould(t *testing.T) {
	_, err := Inspect(t.Context(), inline("await agent('a')\nawait agent('x'.repeat(1.05 * 2**20))"), nil)
	mentions(t, err, "test.js:2: a prompt has 1101004 characters, and the limit is 1048576")
	_, err = Inspect(t.Context(), inline("await agent('é'.repeat(2**20))"), nil)
	same(t, err, "<nil>")
}

func TestIDsHoldNoSecret(t *testing.T) {
	const secret = "Zq8Kx2Lm9Pw4Rt7V"
	t.Setenv("DEPLOY_TOKEN", secret)
	script := inline(`const s = args.s
await Promise.all([agent("Use " + s), agent("a", {label: s}), agent("b", {label: "x"}), agent("c", {label: "x", phase: s}), step({goal: s})])`)
	args := json.RawMessage(`{"s": "` + secret + `"}`)
	h := &fakeHost{}
	_, err := Run(t.Context(), script, args, Limits{}, h)
	same(t, err, "<nil>")
	ids := []string{h.steps[0].ID}
	for _, call := range h.agents {
		ids = append(ids, call.ID)
	}
	if len(ids) != 5 || strings.Contains(fmt.Sprint(ids), strings.ToLower(secret[:8])) {
		t.Errorf("the ids are %v", ids)
	}
}

func TestEverySARIFResultHasALocation(t *testing.T) {
	report := Report{Findings: []Finding{{File: "a.go", Line: 3}, {File: "a.go", Line: -1}, {}, {File: "../x", Line: 9}}}
	var log sarifLog
	same(t, json.Unmarshal(report.SARIF(), &log), "<nil>")
	var places []string
	for _, result := range log.Runs[0].Results {
		places = append(places, fmt.Sprint(result.Locations))
	}
	same(t, places, "[[{{{a.go} {3}}}] [{{{a.go} {0}}}] [{{{.} {0}}}] [{{{.} {0}}}]]")
}
