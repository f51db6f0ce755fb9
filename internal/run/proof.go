package run

import (
	"slices"

	"belay/internal/text"
)

// Proof is a step's checks run on the base plus its test files alone. One that proves the change comes first.
type Proof struct {
	Tests   []string `json:"tests"`
	Results Results  `json:"results,omitempty"`
}

// Proves reports that this result, in a Proof, is a failure that only the rest of the change fixes.
func (c CheckResult) Proves() bool { return !c.Passed && c.Unproved == "" }

// Succeeded reports that the tests fail without the rest of the change.
func (p Proof) Succeeded() bool { return slices.ContainsFunc(p.Results, CheckResult.Proves) }

// Verdict says in a line what was proved, or why nothing was.
func (p Proof) Verdict() string {
	failure := p.Results.Failure()
	switch {
	case len(p.Tests) == 0 && !p.Succeeded():
		return "the change adds or edits no test, so none fails without it"
	case failure == nil:
		return "no test of it fails without the rest of the change"
	case !failure.Proves():
		return failure.Unproved
	case failure.Tests != nil && len(failure.Tests.Proved) > 0:
		return "failing without the rest of the change, and passing with it: " + text.List(failure.Tests.Proved, 5)
	}
	return failure.shortCommand() + " passes on the base, and fails there with the change's tests"
}
