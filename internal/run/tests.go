package run

import "strings"

// TestTerms say how a contract's test results are judged.
type TestTerms struct {
	KnownFailures bool `json:"known_failures,omitempty"` // a check passes if only tests that fail on the base too fail
}

// Lines describes the terms for approval.
func (t TestTerms) Lines() []Line {
	if !t.KnownFailures {
		return nil
	}
	return []Line{{Label: "Tests", Text: []string{"those that fail without the change too are accepted, as a caveat"}}}
}

// TestSummary says what became of a check's tests. Each list has at most 20 names, and then a count of the rest.
type TestSummary struct {
	Line    string   `json:"line"` // such as "412 passed, 3 new; 1 flaky; 4 known failures"
	Runners []string `json:"runners,omitempty"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed,omitempty"`
	Skipped int      `json:"skipped,omitempty"`

	Failures      []string `json:"failures,omitempty"`       // fail, and are not known to on the base
	Unstable      []string `json:"unstable,omitempty"`       // added or edited, and passed only on a second try
	Flaky         []string `json:"flaky,omitempty"`          // failed, and passed on a second try
	KnownFailures []string `json:"known_failures,omitempty"` // fail on the base too
	KnownDigest   string   `json:"known_digest,omitempty"`   // identifies all of those, however many they are
	// Unacceptable says why the known failures could hide others, so that --known-failures does not apply.
	Unacceptable string `json:"unacceptable,omitempty"`

	Vanished     []string `json:"vanished,omitempty"` // gone, and the diff does not show why
	NewlySkipped []string `json:"newly_skipped,omitempty"`
	NoneRan      bool     `json:"none_ran,omitempty"`
	Removed      []string `json:"removed,omitempty"`    // deleted or renamed in the diff
	Unreadable   string   `json:"unreadable,omitempty"` // what is wrong with the check's JUnit report

	Proved []string `json:"proved,omitempty"` // in a Proof: fail here, and pass with the whole change
}

// missing says which tests should have run and did not.
func (t *TestSummary) missing() (all []string) {
	if t == nil {
		return nil
	}
	if t.Unreadable != "" {
		return []string{t.Unreadable}
	}
	switch gone := strings.Join(t.Vanished, ", "); {
	case t.NoneRan && gone != "":
		all = append(all, "no tests ran; the base has "+gone)
	case t.NoneRan:
		all = append(all, "no tests ran")
	case gone != "":
		all = append(all, "tests vanished: "+gone)
	}
	if len(t.NewlySkipped) > 0 {
		all = append(all, "tests are newly skipped: "+strings.Join(t.NewlySkipped, ", "))
	}
	return all
}

// Flaky names what failed and then passed on a second try: tests, or else the whole command.
func (c CheckResult) Flaky() []string {
	switch {
	case c.Tests != nil && len(c.Tests.Flaky) > 0:
		return c.Tests.Flaky
	case c.SecondTry:
		return []string{c.shortCommand()}
	}
	return nil
}

// Detail says what became of the check's tests, for a worker, a reviewer or a person. It may be "".
// Its first line has the counts, and each further line has one list of names.
func (c CheckResult) Detail() string {
	var lines []string
	add := func(label string, names []string) {
		if len(names) > 0 {
			lines = append(lines, label+": "+strings.Join(names, ", "))
		}
	}
	if t := c.Tests; t != nil {
		lines = append(append(lines, t.Line), t.missing()...)
		add("failed", t.Failures)
		add("failing without the change too", t.KnownFailures)
	}
	add("flaky, as it passed only on a second try", c.Flaky())
	return strings.Join(lines, "\n")
}
