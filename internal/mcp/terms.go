package mcp

import (
	"time"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
)

// terms are the flags that plans and runs share. Changing one needs approval again.
type terms struct {
	Profile  string            `json:"profile,omitempty" jsonschema:"economy, balanced or maximum"`
	Ops      int               `json:"max_ops,omitempty" jsonschema:"agent turns"`
	Repairs  *int              `json:"max_repairs,omitempty"`
	Tokens   int64             `json:"max_tokens,omitempty"`
	Time     string            `json:"max_time,omitempty" jsonschema:"such as 45m or 2h"`
	Model    string            `json:"model,omitempty"`
	Effort   string            `json:"effort,omitempty"`
	ModelMap map[string]string `json:"model_map,omitempty" jsonschema:"models by role, step, phase or agent"`
	Suffix   string            `json:"prompt_suffix,omitempty"`
	Prewalk  bool              `json:"prewalk,omitempty" jsonschema:"hand each step to a cheaper model after its first edit"`
	Backend  string            `json:"backend,omitempty" jsonschema:"auto, app-server, exec, acp or manual"`
	Ports    []int             `json:"ports,omitempty" jsonschema:"loopback ports that commands may reach"`

	KnownFailures bool `json:"known_failures,omitempty" jsonschema:"accept the tests that fail without the change too"`
}

func (t terms) parse() (parsed proposal.Terms, err error) {
	parsed = proposal.Terms{
		Profile: t.Profile, Ops: t.Ops, Repairs: t.Repairs, Tokens: t.Tokens,
		Model: t.Model, Effort: t.Effort, Suffix: t.Suffix, Prewalk: t.Prewalk, Backend: t.Backend, Ports: t.Ports,
		KnownFailures: t.KnownFailures,
	}
	if len(t.ModelMap) > 0 {
		parsed.ModelMap = encode(t.ModelMap)
	}
	if t.Time != "" {
		if parsed.Time, err = time.ParseDuration(t.Time); err != nil || parsed.Time <= 0 {
			return parsed, problem.New(problem.Usage, "max_time must be a length of time, such as 45m or 2h, not %.40q", t.Time)
		}
	}
	return parsed, nil
}

// bounds limit how far one call carries a run.
type bounds struct {
	Steps    int    `json:"steps,omitempty" jsonschema:"pause after this many gates"`
	Until    string `json:"until,omitempty" jsonschema:"pause once this step is gated"`
	Parallel int    `json:"parallel,omitempty"`
}

// order always detaches: work must outlive the call, and the server.
func (b bounds) order(t proposal.Terms) engine.Order {
	return engine.Order{Detach: true, Terms: t, Bounds: run.Bounds{Steps: b.Steps, Until: b.Until, Parallel: b.Parallel}}
}
