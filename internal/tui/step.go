package tui

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/inspect"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// stepTerms is what was approved for a step.
func stepTerms(e inspect.Evidence) []paragraph {
	s := e.Terms
	paragraphs := slices.Concat(
		field("Goal", plain, s.Goal), field("Scope", plain, strings.Join(s.Scope, ", ")), field("Forbid", plain, strings.Join(s.Forbid, ", ")),
		field("Checks", plain, plan.Commands(s.Checks)...), field("Done when", plain, e.Criteria...), field("Needs", plain, strings.Join(s.Needs, ", ")),
	)
	if s.Human {
		paragraphs = append(paragraphs, field("Gate", yellow, "a person must approve it")...)
	}
	return paragraphs
}

// stepResult is the evidence of a step's latest attempt.
func stepResult(s inspect.Step, e inspect.Evidence, branch string) []paragraph {
	_, colour := stateStyle(s.State)
	paragraphs := field("Held", colour, s.Reason)
	if s.Question != nil {
		paragraphs = describeQuestion(*s.Question)
	}
	if s.Commit != "" {
		paragraphs = field("Gated", green, s.Commit.Short()+" on "+branch)
	}
	a := e.Attempt
	if a == nil {
		return append(paragraphs, faintText("It has no snapshot yet.")...)
	}
	var files []string
	for _, f := range a.Files {
		files = append(files, fmt.Sprintf("%s +%d -%d", safeLine(f.Path), f.Added, f.Removed))
	}
	paragraphs = slices.Concat(paragraphs, field("Changes", plain, text.List(files, 50)), field("Set aside", yellow, text.List(e.SetAside, 50)))
	if answer := a.Answered; answer != nil && answer.Approve {
		paragraphs = append(paragraphs, field("Person", green, "approved it")...)
	} else if answer != nil {
		paragraphs = append(paragraphs, field("Person", red, strings.TrimSuffix("rejected it: "+answer.Note, ": "))...)
	}
	if a.Combined != nil {
		paragraphs = append(paragraphs, field("Merge", red, a.Combined.FailureReason())...)
	}
	evidence := func(a *run.Attempt, style view.Style) string { return view.Attempt(s.ID, a, style) }
	return append(append(paragraphs, slices.Concat(field("Worker", plain, a.Summary), field("Caveats", yellow, a.Report.Caveats...))...), fromView(evidence, a))
}
