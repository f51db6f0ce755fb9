package agent_test

import (
	"strings"
	"testing"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/problem"
)

func TestResolve(t *testing.T) {
	model := func(s string) config.Model {
		name, effort, _ := strings.Cut(s, ":")
		return config.Model{Name: name, Effort: effort}
	}
	catalog := []agent.Listed{
		{Name: "gpt-5.6-sol", Efforts: []string{"low", "high", "ultra"}, DefaultEffort: "low"},
		{Name: "gpt-5.6-luna", Efforts: []string{"low", "medium", "high"}, DefaultEffort: "medium"},
	}
	for _, c := range []struct {
		custom                  bool
		users, asked, want, err string
	}{
		{users: "gpt-5.6-sol", want: "gpt-5.6-sol:low"},
		{users: "gpt-5.6-sol:high", asked: "gpt-5.6-luna", want: "gpt-5.6-luna:high"},
		{users: "gpt-5.6-sol:ultra", asked: "gpt-5.6-luna", want: "gpt-5.6-luna:medium"},
		{users: "gpt-5.6-sol:high", asked: ":low", want: "gpt-5.6-sol:low"},
		{users: "gpt-preview:deep", want: "gpt-preview:deep"},
		{asked: "gpt-5.6-luna:ultra", err: "low, medium, high"},
		{asked: "gpt-5.6-lnua", err: `did you mean "gpt-5.6-luna"`},
		{asked: "qwen3", err: `no model "qwen3"`},
		{asked: "5.6-luna", err: `did you mean "gpt-5.6-luna"`},
		{custom: true, asked: "5.6-Luna", err: `did you mean "gpt-5.6-luna"`},
		{custom: true, asked: "qwen3", want: "qwen3"},
		{custom: true, asked: "qwen3:minimal", want: "qwen3:minimal"},
		{custom: true, asked: "qwen3:hihg", err: `did you mean "high"`},
	} {
		info := agent.Info{Catalog: catalog, Custom: c.custom, Default: model(c.users)}
		got, err := info.Resolve(model(c.asked))
		if c.err != "" {
			if problem.KindOf(err) != problem.Usage || !strings.Contains(err.Error(), c.err) {
				t.Errorf("%+v: got %v", c, err)
			}
			continue
		}
		if again, errAgain := info.Resolve(got); err != nil || errAgain != nil || got != model(c.want) || again != got {
			t.Errorf("%+v: got %v (%v), and then %v (%v)", c, got, err, again, errAgain)
		}
	}
	if got, err := (agent.Info{}).Resolve(model("any:thing")); err != nil || got != model("any:thing") {
		t.Errorf("with no catalog: %v, %v", got, err)
	}
}
