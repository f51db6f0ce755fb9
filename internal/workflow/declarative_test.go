package workflow

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func declared(verifiers int, contextFrom string) Script {
	return inline(fmt.Sprintf(`export default workflow({name: "w", description: "d", phases: [
		{id: "find", title: "Find", agents: [{id: "a", title: "A", prompt: "Audit", model: "Codex", expectedTokens: 1}]},
		{id: "verify", title: "Verify", agents: Array.from({length: %d}, (_, i) => (
			{id: "v" + i, title: "V", prompt: "Verify", model: "m", reasoningEffort: "high", contextFrom: {phaseIds: ["find"], %s}}))},
		{id: "sum", title: "Sum", agents: [{id: "a", title: "A", prompt: "Sum up", contextFrom: {phaseIds: ["verify"], verdicts: ["confirmed"]}}]},
	]})`, verifiers, contextFrom))
}

// fiveClaims finds five bugs. Verifiers refute 1 and 2, and fail on 3; the summary repeats what it is given.
func fiveClaims(_ context.Context, call AgentCall) (string, error) {
	var findings []string
	for i := range 5 {
		summary, verdict := fmt.Sprint("bug ", i), "confirmed"
		switch {
		case call.Phase != "find" && !strings.Contains(call.Prompt, summary):
			continue
		case call.Phase == "verify" && i == 3:
			return "", &Failed{Reason: "timed out"}
		case call.Phase == "verify" && (i == 1 || i == 2):
			verdict = "false-positive"
		}
		findings = append(findings, fmt.Sprintf(`{"verdict": %q, "severity": "high", "summary": %q, "evidence": ["src/a.go:%d"]}`, verdict, summary, 20*i+1))
	}
	return `{"findings": [` + strings.Join(findings, ",") + `]}`, nil
}

func TestDeclarativeVerdicts(t *testing.T) {
	for _, c := range []struct {
		verifiers           int
		contextFrom, counts string
		agents              int
	}{
		{8, `mode: "by-index"`, "2 confirmed, 2 refuted, 1 unverified; incomplete, as 1 call failed", 7},
		{2, `mode: "by-index"`, "1 confirmed, 1 refuted, 3 unverified", 4},
		{1, `mode: "by-index", maxFindings: 3`, "1 confirmed, 2 refuted, 2 unverified", 3},
		{2, `mode: "round-robin"`, "2 confirmed, 1 refuted, 2 unverified; incomplete, as 1 call failed", 4},
		{2, `mode: "all", maxFindings: 2`, "1 confirmed, 1 refuted, 3 unverified", 4},
	} {
		h := &fakeHost{answer: fiveClaims}
		report := h.report(t, declared(c.verifiers, c.contextFrom), "")
		same(t, report.Summary(), c.counts)
		same(t, len(h.agents), fmt.Sprint(c.agents))
		for _, f := range report.Findings {
			if exists := f.Summary < "bug 3"; exists != (f.File == "src/a.go") {
				t.Errorf("%s is placed at %s:%d", f.Summary, f.File, f.Line)
			}
		}
	}
}

func TestARewordedVerdictStillCounts(t *testing.T) {
	h := &fakeHost{answer: func(ctx context.Context, call AgentCall) (string, error) {
		if call.Phase == "verify" {
			return `{"findings": [{"verdict": "false-positive", "severity": "low", "summary": "not a bug"}]}`, nil
		}
		return fiveClaims(ctx, call)
	}}
	same(t, h.report(t, declared(5, `mode: "by-index"`), "").Summary(), "0 confirmed, 5 refuted, 0 unverified")
}

func TestDeclarativePreview(t *testing.T) {
	meta, err := Inspect(t.Context(), declared(2, ""), nil)
	same(t, err, "<nil>")
	same(t, meta.Phases, "[{find Find [{a a  }] false false} {verify Verify [{v0 v0 m high} {v1 v1 m high}] false false} {sum Sum [{sum-a a  }] false false}]")
	same(t, fmt.Sprint(meta.MostAgents(), meta.Writes, meta.Models, meta.Notices), "4 false [m] [these keys have no effect: expectedTokens]")
}

func TestDeclarativeMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{`"v" + i`, `"v"`, `duplicate agent id "v"`},
		{`id: "sum"`, `id: "find"`, `the phase "find" is a duplicate`},
		{`reasoningEffort`, `reasoningEfort`, `did you mean "reasoningEffort"?`},
		{`phaseIds: ["find"]`, `phaseIds: ["fnd"]`, `unknown or later phase, "fnd"`},
		{`phaseIds: ["find"]`, `phaseIds: ["sum"]`, `unknown or later phase, "sum"`},
		{`["confirmed"]`, `["confirm"]`, `unknown verdict`},
		{`model: "m"`, `sandbox: "workspace-write"`, `change files with step()`},
		{`prompt: "Audit"`, `prompt: " "`, `agent "a" of phase "find" has no prompt`},
		{`name: "w"`, `name: "w", maxAgents: 3`, `has 4 agents, and maxAgents is 3`},
	} {
		_, err := Inspect(t.Context(), inline(strings.Replace(declared(2, "").Source, c[0], c[1], 1)), nil)
		mentions(t, err, c[2])
	}
}
