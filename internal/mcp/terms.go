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
	placement

	KnownFailures bool `json:"known_failures,omitempty" jsonschema:"accept the tests that fail without the change too"`
}

func (t terms) parse() (parsed proposal.Terms, err error) {
	parsed = proposal.Terms{
		Profile: t.Profile, Ops: t.Ops, Repairs: t.Repairs, Tokens: t.Tokens,
		Model: t.Model, Effort: t.Effort, Suffix: t.Suffix, Prewalk: t.Prewalk, Backend: t.Backend, Ports: t.Ports,
		KnownFailures: t.KnownFailures, Runners: t.Runners,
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

// placement says where checks run.
type placement struct {
	Runners *bool `json:"runners,omitempty" jsonschema:"run checks on the user's runners; default: the settings"`
}

// quota is the bound that every tool which starts work takes.
type quota struct {
	MaxQuota *int `json:"max_quota,omitempty" jsonschema:"pause at this percentage of the Codex plan's allowance"`
}

// bounds limit how far one call carries a run.
type bounds struct {
	Steps    int    `json:"steps,omitempty" jsonschema:"pause after this many gates"`
	Until    string `json:"until,omitempty" jsonschema:"pause once this step is gated"`
	Parallel int    `json:"parallel,omitempty"`
	quota
}

// order always detaches: work must outlive the call, and the server.
func (b bounds) order(t terms) (o engine.Order, err error) {
	o = engine.Order{Detach: true, Bounds: run.Bounds{Steps: b.Steps, Until: b.Until, Parallel: b.Parallel}}
	if b.MaxQuota != nil {
		if *b.MaxQuota < 1 || *b.MaxQuota > 100 {
			return o, problem.New(problem.Usage, "max_quota must be a whole percentage, from 1 to 100")
		}
		o.Bounds.MaxQuota = *b.MaxQuota
	}
	if err := proposal.VetBounds(o.Bounds); err != nil {
		return o, err
	}
	o.Terms, err = t.parse()
	return o, err
}
