package consent

import (
	"context"
	"testing"

	"belay/internal/run"
)

func TestWhoMayAnswer(t *testing.T) {
	gate, key := Question{HumanGate: true}, Question{NoFlag: "edit the list"}
	for name, c := range map[string]struct {
		q          Question
		agent, yes bool
		asks, want string
	}{
		"a flag at a gate":                  {q: gate, yes: true, want: run.ByFlag},
		"an agent's flag at a gate":         {q: gate, agent: true, yes: true, asks: run.ByPrompt},
		"an agent's terminal at a gate":     {q: gate, agent: true, asks: run.ByPrompt},
		"a dialog of an agent's MCP client": {q: gate, agent: true, asks: run.ByDialog, want: run.ByDialog},
		"an agent's flag elsewhere":         {agent: true, yes: true, want: run.ByFlag},
		"a flag for a key":                  {q: key, yes: true},
		"a flag and a terminal for a key":   {q: key, yes: true, asks: run.ByPrompt, want: run.ByPrompt},
	} {
		t.Run(name, func(t *testing.T) {
			for variable := agentShell(); variable != ""; variable = agentShell() {
				t.Setenv(variable, "")
			}
			t.Setenv("BELAY_AGENT", "")
			if c.agent {
				t.Setenv("CODEX_THREAD_ID", "t1")
			}
			source := Source{Yes: c.yes, Policy: func() (Policy, error) { return FullAuthority, nil }}
			if c.asks != "" {
				source.Ask = func(context.Context, Question) (string, error) { return c.asks, nil }
			}
			if grant, err := source.Get(t.Context(), Person, c.q); grant.By != c.want || (err == nil) != (c.want != "") {
				t.Errorf("got %q, %v", grant.By, err)
			}
		})
	}
}
