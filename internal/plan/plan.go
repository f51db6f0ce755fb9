// Package plan reads, checks and imports plans, and decides what a step's scope allows.
package plan

// Plan is a goal and a graph of steps. Its JSON form is stored in journals
// and bound by approval.
type Plan struct {
	Goal   string   `json:"goal"`
	Checks []Check  `json:"checks,omitempty"` // run on the final tree
	Done   []string `json:"done,omitempty"`
	Steps  []Step   `json:"steps"`
}

// Step is one gated change.
type Step struct {
	ID           string     `json:"id"`
	Goal         string     `json:"goal"`
	Scope        []string   `json:"scope"`
	Forbid       []string   `json:"forbid,omitempty"`
	Checks       []Check    `json:"checks"`
	Done         []string   `json:"done,omitempty"`
	Needs        []string   `json:"needs,omitempty"`
	Tests        TestPolicy `json:"tests,omitempty"`
	Prove        bool       `json:"prove,omitempty"`
	Network      bool       `json:"network,omitempty"`
	Human        bool       `json:"human,omitempty"`
	Integrations []string   `json:"integrations,omitempty"`
	Model        string     `json:"model,omitempty"`
	Effort       string     `json:"effort,omitempty"`
	Prewalk      bool       `json:"prewalk,omitempty"`
}

// Check is a shell command that must pass.
type Check struct {
	Run     string `json:"run"`
	Timeout int    `json:"timeout,omitempty"` // seconds; 0 is the default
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
