// Package plan reads, checks and imports plans, and decides what a step's scope allows.
package plan

import (
	"cmp"
	"slices"
)

// The limits of a plan.
const (
	MaxSteps = 1000
	MaxBytes = 4 << 20
)

// Plan is a goal and a graph of steps. Its JSON form is stored in journals
// and bound by approval.
type Plan struct {
	Goal   string   `json:"goal" yaml:"goal"`
	Checks []Check  `json:"checks,omitempty" yaml:"checks,omitempty"` // run on the final tree
	Done   []string `json:"done,omitempty" yaml:"done,omitempty"`
	Steps  []Step   `json:"steps" yaml:"steps"`
}

// Step is one gated change.
type Step struct {
	ID           string     `json:"id" yaml:"id"`
	Goal         string     `json:"goal" yaml:"goal"`
	Scope        []string   `json:"scope" yaml:"scope"`
	Forbid       []string   `json:"forbid,omitempty" yaml:"forbid,omitempty"`
	Checks       []Check    `json:"checks" yaml:"checks"`
	Done         []string   `json:"done,omitempty" yaml:"done,omitempty"`
	Needs        []string   `json:"needs,omitempty" yaml:"needs,omitempty"`
	Tests        TestPolicy `json:"tests,omitempty" yaml:"tests,omitempty"`
	Prove        bool       `json:"prove,omitempty" yaml:"prove,omitempty"`
	Network      bool       `json:"network,omitempty" yaml:"network,omitempty"`
	Human        bool       `json:"human,omitempty" yaml:"human,omitempty"`
	Integrations []string   `json:"integrations,omitempty" yaml:"integrations,omitempty"`
	Model        string     `json:"model,omitempty" yaml:"model,omitempty"`
	Effort       string     `json:"effort,omitempty" yaml:"effort,omitempty"`
	Prewalk      bool       `json:"prewalk,omitempty" yaml:"prewalk,omitempty"`
}

// Check is a shell command that must pass.
type Check struct {
	Run     string `json:"run" yaml:"run"`
	Timeout int    `json:"timeout,omitempty" yaml:"timeout,omitempty"` // seconds; 0 is the default
	// Report is a path or glob, from the repository's root, of the JUnit XML that the command writes.
	Report string `json:"report,omitempty" yaml:"report,omitempty"`
}

// TestPolicy says what a step may do to test files. Empty means TestsAllow.
type TestPolicy string

// The test policies.
const (
	TestsAllow   TestPolicy = "allow"
	TestsAsk     TestPolicy = "ask" // a change to tests waits for a person
	TestsAddOnly TestPolicy = "add-only"
	TestsNever   TestPolicy = "never"
)

// Step finds a step by its id.
func (p Plan) Step(id string) (Step, bool) {
	if i := slices.IndexFunc(p.Steps, func(s Step) bool { return s.ID == id }); i >= 0 {
		return p.Steps[i], true
	}
	return Step{}, false
}

// IDs lists the steps as they were written.
func (p Plan) IDs() []string {
	ids := make([]string, len(p.Steps))
	for i, s := range p.Steps {
		ids[i] = s.ID
	}
	return ids
}

// AllChecks gives each distinct command once: the steps' and then the plan's.
func (p Plan) AllChecks() []Check {
	var all []Check
	for _, s := range p.Steps {
		all = append(all, s.Checks...)
	}
	return distinctChecks(append(all, p.Checks...))
}

// distinctChecks keeps the first of each command, with the longest timeout and the first report given for it.
func distinctChecks(checks []Check) []Check {
	var out []Check
	at := map[string]int{}
	for _, c := range checks {
		if i, seen := at[c.Run]; seen {
			out[i].Timeout = max(out[i].Timeout, c.Timeout)
			out[i].Report = cmp.Or(out[i].Report, c.Report)
			continue
		}
		at[c.Run] = len(out)
		out = append(out, c)
	}
	return out
}

// distinct keeps the first of each item, and drops empty ones.
func distinct(items []string) []string {
	var out []string
	seen := map[string]bool{"": true}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			out = append(out, item)
		}
	}
	return out
}

// Impose adds to a step what the caller requires of every step.
func (s *Step) Impose(given Step) {
	s.Forbid = slices.Concat(s.Forbid, given.Forbid)
	s.Tests = cmp.Or(given.Tests, s.Tests)
	s.Prove, s.Network, s.Human = s.Prove || given.Prove, s.Network || given.Network, s.Human || given.Human
}

// Commands lists what each check runs. It is never nil.
func Commands(checks []Check) []string {
	commands := make([]string, len(checks))
	for i, check := range checks {
		commands[i] = check.Run
	}
	return commands
}
