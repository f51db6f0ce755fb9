package cleanroom

import (
	"fmt"
	"slices"

	"belay/internal/run"
	"belay/internal/testreport"
	"belay/internal/text"
)

// summarize gives the journal's form of a comparison. It is nil if neither side had a known runner.
func summarize(s testreport.Summary, t trial) *run.TestSummary {
	if len(s.Runners) == 0 && !s.NoneRan && t.unreadable == "" {
		return nil
	}
	out := &run.TestSummary{
		Line: s.String(), Passed: s.Totals.Passed, Failed: s.Totals.Failed, Skipped: s.Totals.Skipped, Unreadable: t.unreadable,
		Failures: append(names(s.NewFailures), names(s.Broken)...), Flaky: names(s.Flaky), KnownFailures: names(s.KnownFailures),
	}
	for _, runner := range s.Runners {
		out.Runners = append(out.Runners, string(runner))
	}
	if s.TestsMissing() {
		out.NoneRan, out.Vanished, out.NewlySkipped = s.NoneRan, names(s.Vanished), names(s.NewlySkipped)
	}
	if !s.HasNewFailures() {
		out.Removed = names(s.Removed)
	}
	return out
}

// names gives each listed test as one short line, and then counts those that are not listed.
func names(l testreport.List) (all []string) {
	for _, t := range l.Tests {
		all = append(all, shortName(t))
	}
	if rest := l.Count - len(l.Tests); rest > 0 && len(all) > 0 {
		all = append(all, fmt.Sprintf("%d more", rest))
	} else if rest > 0 {
		all = append(all, text.Count(rest, "unnamed test"))
	}
	return all
}

func shortName(t testreport.Test) string { return text.Clip(text.Line(t.String()), 160) }

// failureNames names all that failed, in alphabetical order.
func failureNames(r testreport.Report) (all []string) {
	for _, g := range r.Groups {
		if g.Broken || g.Unnamed.Failed > 0 {
			all = append(all, shortName(testreport.Test{Location: g.Location}))
		}
		for _, name := range g.Failed {
			all = append(all, shortName(testreport.Test{Location: g.Location, Name: name}))
		}
	}
	slices.Sort(all)
	return all
}
