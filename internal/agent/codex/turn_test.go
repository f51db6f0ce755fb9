package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/scripted"
)

func TestTurnReportsWhatTheAgentDid(t *testing.T) {
	t.Parallel()
	f := start(t, steps(scripted.Patch("src/a.txt", "one"), scripted.Shell(`echo "it's $(cat src/a.txt)"`), scripted.Say(`{"ok":true}`)), "", "")
	for _, name := range []string{"gpt-6-sol", "gpt-5.5"} {
		spec := f.worker()
		spec.Instructions, spec.Model.Name = "STANDING", name
		thread := f.open(spec)
		o := take(t.Context(), thread, agent.Turn{
			Prompt: "do it", Model: config.Model{Name: name, Effort: "high"}, Schema: json.RawMessage(`{"type":"object"}`),
		})
		must(t, o.err)
		if edits := o.of(agent.Edit); o.answer != `{"ok":true}` || len(edits) != 1 || !slices.Equal(edits[0].Paths, []string{"src/a.txt"}) {
			t.Errorf("%s gave %+v", name, o)
		}
		if command := o.text(agent.Command); command != `echo "it's $(cat src/a.txt)"`+"\n" {
			t.Errorf("the command was reported as %q", command)
		}
		has(t, o.text(agent.Output), "it's one")
		if !maps.Equal(o.requests(), map[string]int64{name: 3}) {
			t.Errorf("usage: %v", o.requests())
		}
		r := f.last(thread)
		if r.Prompt != "do it" || r.Model != name || r.Effort != "high" || string(r.Schema) != `{"type":"object"}` || r.Dir != spec.Sandbox.Dir {
			t.Errorf("the model got prompt %q, model %s, effort %s, schema %s in %s", r.Prompt, r.Model, r.Effort, r.Schema, r.Dir)
		}
		has(t, r.Instructions, "STANDING")
	}
	spec := f.reviewer()
	if o := f.ask(f.open(spec), "review"); len(o.of(agent.Edit)) > 0 || read(spec.Sandbox.Dir, "src/a.txt") != "" {
		t.Errorf("a read-only agent edited: %+v", o)
	}
}
