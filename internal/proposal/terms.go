package proposal

import (
	"cmp"
	"reflect"
	"time"

	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// MaxParallel is the most steps that may run at once.
const MaxParallel = 64

// Terms are the caller's choices for a contract. A zero field leaves it as it is.
type Terms struct {
	Profile string
	Ops     int
	Repairs *int
	Tokens  int64
	Time    time.Duration

	Model, Effort string
	ModelMap      string // a JSON object, or key=model pairs
	Prewalk       bool
	Suffix        string
	Backend       string

	KnownFailures bool // accept the tests that fail on the base too

	Runners *bool // whether checks go to runners, whatever the settings say

	Ports []int // of the host's loopback, added to those that the contract has

	occasion occasion
}

// IsZero reports that the caller asked for nothing.
func (t Terms) IsZero() bool { return reflect.ValueOf(t).IsZero() }

// ApplySandbox gives a contract the user's sandbox settings, with every port that was ever asked for by flag.
func (t Terms) ApplySandbox(c *run.Contract, settings config.Sandbox) error {
	for _, name := range config.PortNames(t.Ports) {
		if _, err := config.ParsePort(name); err != nil {
			return problem.New(problem.Usage, "%w", err)
		}
	}
	c.GivenPorts = config.MergePorts(c.GivenPorts, t.Ports)
	c.Sandbox = settings
	c.Sandbox.Ports = config.MergePorts(settings.Ports, c.GivenPorts)
	return nil
}

// newBudget layers a profile, a plan file's limits and the caller's terms.
func newBudget(profile string, file plan.Limits, t Terms) (run.Budget, error) {
	b, err := Terms{Profile: cmp.Or(file.Profile, profile, "balanced"), Ops: file.Ops, Repairs: file.Repairs, Time: file.Time}.budget(run.Budget{})
	if err != nil {
		return b, err
	}
	b.Parallel = min(cmp.Or(file.Parallel, b.Parallel), MaxParallel)
	return t.budget(b)
}

func (t Terms) budget(b run.Budget) (run.Budget, error) {
	const mostRepairs = 100
	switch {
	case t.Ops < 0, t.Tokens < 0, t.Time < 0:
		return b, problem.New(problem.Usage, "a budget cannot be negative")
	case t.Tokens > 1e15:
		return b, problem.New(problem.Usage, "--max-tokens is too large")
	case t.Repairs != nil && (*t.Repairs < 0 || *t.Repairs > mostRepairs):
		return b, problem.New(problem.Usage, "--max-repairs must be from 0 to %d", mostRepairs)
	}
	if t.Profile != "" {
		p, err := config.ProfileNamed(t.Profile)
		if err != nil {
			return b, err
		}
		b.Profile, b.Repairs, b.Parallel, b.Millis = p.Name, p.Repairs, p.Parallel, p.Time.Milliseconds()
	}
	if t.Repairs != nil {
		b.Repairs = *t.Repairs
	}
	if t.Ops > 0 {
		b.Ops, b.OpsFixed = t.Ops, true
	}
	if t.Time > 0 {
		b.Millis = max(1, t.Time.Milliseconds())
	}
	b.Tokens = cmp.Or(t.Tokens, b.Tokens)
	return b, nil
}

// PortFlags repeats the ports in a command.
func (t Terms) PortFlags() (flags string) {
	for _, port := range config.PortNames(t.Ports) {
		flags += " --port " + port
	}
	return flags
}
