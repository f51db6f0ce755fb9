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
	Count int
	Tests []Test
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

// Summary says how a check's tests differ from the base's.
type Summary struct {
	Runners []Runner // none: only the exit code can judge the check
	Totals  Counts
	Partial bool // more tests passed than Totals counts
	// ByCount means that the change adds tests where the runner only counts them, so that one that vanished may not show.
	ByCount bool

	New           List
	NewFailures   List
	Broken        List // files or packages that newly fail outside any test
	KnownFailures List // tests, files or packages that fail on the base too
	Flaky         List // failed, and passed on a second try

	Vanished     List // gone, and the diff does not show why
	NewlySkipped List
	NoneRan      bool

	Removed List // gone or renamed, as the diff shows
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
