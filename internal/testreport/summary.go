package testreport

import (
	"fmt"
	"strings"

	"belay/internal/text"
)

// maxListed bounds each list of names in a Summary or a criterion.
const maxListed = 20

// List counts tests, and names the first few. Tests that a runner did not name are listed by their file, or only counted.
type List struct {
	Count int    `json:"count"`
	Tests []Test `json:"tests,omitempty"`
}

func (l *List) add(t Test, n int) {
	if n <= 0 {
		return
	}
	l.Count += n
	if len(l.Tests) < maxListed && (t.Name != "" || t.Path != "") {
		l.Tests = append(l.Tests, t)
	}
}

// String names the tests on one line, and counts the rest.
func (l List) String() string {
	if len(l.Tests) == 0 {
		return text.Count(l.Count, "test")
	}
	names := text.List(stringsOf(l.Tests), maxListed)
	if l.Count > len(l.Tests) {
		names += fmt.Sprintf(" (%d in all)", l.Count)
	}
	return names
}

func stringsOf[T fmt.Stringer](items []T) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = item.String()
	}
	return out
}

// Rename is a test that probably has a new name or place.
type Rename struct {
	From Test `json:"from"`
	To   Test `json:"to"`
}

// Summary says how a check's tests differ from the base's. Its JSON form is stored.
type Summary struct {
	Runners []Runner `json:"runners,omitempty"` // none: only the exit code can judge the check
	Totals  Counts   `json:"totals,omitzero"`
	Partial bool     `json:"partial,omitempty"` // more tests passed than Totals counts
	// ByCount means that the change adds tests where the runner only counts them, so that one that vanished may not show.
	ByCount bool `json:"by_count,omitempty"`

	New           List `json:"new,omitzero"`
	NewFailures   List `json:"new_failures,omitzero"`
	Broken        List `json:"broken,omitzero"`         // files or packages that newly fail outside any test
	KnownFailures List `json:"known_failures,omitzero"` // tests, files or packages that fail on the base too
	Flaky         List `json:"flaky,omitzero"`          // failed, and passed on a second try

	Vanished     List `json:"vanished,omitzero"` // gone, and the diff does not show why
	NewlySkipped List `json:"newly_skipped,omitzero"`
	NoneRan      bool `json:"none_ran,omitempty"`

	Removed List     `json:"removed,omitzero"`  // gone or renamed, as the diff shows
	Renames []Rename `json:"renames,omitempty"` // the first few of Removed that have a likely successor
}

// HasNewFailures reports whether something fails that is neither known nor flaky.
func (s Summary) HasNewFailures() bool { return s.NewFailures.Count+s.Broken.Count > 0 }

// OnlyKnownFailures reports whether there are failures, and all of them are the base's too.
// It cannot tell whether another part of the command, such as a linter, failed as well.
func (s Summary) OnlyKnownFailures() bool { return s.KnownFailures.Count > 0 && !s.HasNewFailures() }

// TestsMissing reports whether tests vanished, are newly skipped or did not run at all.
// It is false while there are new failures, because a runner may stop at the first.
func (s Summary) TestsMissing() bool {
	return !s.HasNewFailures() && (s.NoneRan || s.Vanished.Count+s.NewlySkipped.Count > 0)
}

// String gives one line, such as "412 passed, 3 new; 1 flaky; 4 known failures".
func (s Summary) String() string {
	var parts []string
	add := func(n int, words string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, words))
		}
	}
	switch {
	case s.NoneRan && !s.HasNewFailures():
		parts = append(parts, "no tests ran")
	case len(s.Runners) == 0:
		return "no test results recognized; judged by the exit code"
	case s.Partial && s.Totals.Passed == 0:
		parts = append(parts, "passed tests not counted")
	default:
		parts = append(parts, fmt.Sprintf("%d passed", s.Totals.Passed))
		if s.Partial {
			parts[0] = "at least " + parts[0]
		}
		add(s.New.Count, "new")
		add(s.Totals.Skipped, "skipped")
		parts = []string{strings.Join(parts, ", ")}
	}
	add(s.NewFailures.Count, "failed")
	add(s.Broken.Count, "failed to build or load")
	add(s.Flaky.Count, "flaky")
	if s.KnownFailures.Count > 0 {
		parts = append(parts, text.Count(s.KnownFailures.Count, "known failure"))
	}
	if s.TestsMissing() {
		add(s.Vanished.Count, "vanished")
		add(s.NewlySkipped.Count, "newly skipped")
	}
	add(s.Removed.Count, "removed or renamed")
	if s.ByCount && !s.HasNewFailures() {
		parts = append(parts, "compared by count, so a new test can hide one that vanished")
	}
	return strings.Join(parts, "; ")
}
