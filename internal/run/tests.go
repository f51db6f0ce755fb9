package run

// TestTerms say how a contract's test results are judged.
type TestTerms struct {
	KnownFailures bool `json:"known_failures,omitempty"` // a check passes if only tests that fail on the base too fail
}

// Lines words the terms for approval.
func (t TestTerms) Lines() []Line {
	if !t.KnownFailures {
		return nil
	}
	return []Line{{Label: "Tests", Text: []string{"those that fail without the change too are accepted, as a caveat"}}}
}

// TestSummary says what became of a check's tests. Each list of names is cut to its first few.
type TestSummary struct {
	Flaky         []string `json:"flaky,omitempty"`          // failed, and passed on a second try
	KnownFailures []string `json:"known_failures,omitempty"` // fail on the base too
}

// Flaky names what failed and then passed on a second try: tests, or the whole command if its runner is unknown.
func (c CheckResult) Flaky() []string {
	if c.Tests == nil {
		return nil
	}
	return c.Tests.Flaky
}
