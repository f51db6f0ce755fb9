package tui

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// stepTerms is what was approved for a step.
func stepTerms(r *run.Run, s *run.Step) []paragraph {
	var checks []string
	for _, c := range s.Checks {
		checks = append(checks, c.Run)
	}
	paragraphs := slices.Concat(
		field("Goal", plain, s.Goal), field("Scope", plain, strings.Join(s.Scope, ", ")), field("Forbid", plain, strings.Join(s.Forbid, ", ")),
		field("Checks", plain, checks...), field("Done when", plain, r.DoneFor(s)...), field("Needs", plain, strings.Join(s.Needs, ", ")),
	)
	if s.Human {
		paragraphs = append(paragraphs, field("Gate", yellow, "a person must approve it")...)
	}
	return paragraphs
}

// stepResult is the evidence of a step's latest attempt.
func stepResult(r *run.Run, s *run.Step) []paragraph {
	_, colour := stateStyle(stepState(r, s))
	paragraphs := field("Held", colour, r.Why(s))
	if s.Gate != nil {
		paragraphs = field("Gated", green, text.Short(s.Gate.Commit)+" on "+r.Branch)
	}
	a := s.Last()
	if a == nil {
		return append(paragraphs, faintText("It has no snapshot yet.")...)
	}
	var files []string
	for _, f := range a.Files {
		files = append(files, fmt.Sprintf("%s +%d -%d", safeLine(f.Path), f.Added, f.Removed))
	}
	paragraphs = slices.Concat(paragraphs, field("Changes", plain, text.List(files, 50)), field("Set aside", yellow, text.List(run.AsidePaths(s.SetAside()), 50)))
	if answer := a.Answered; answer != nil && answer.Approve {
		paragraphs = append(paragraphs, field("Person", green, "approved it")...)
	} else if answer != nil {
		paragraphs = append(paragraphs, field("Person", red, strings.TrimSuffix("rejected it: "+answer.Note, ": "))...)
	}
	if a.Combined != nil {
		paragraphs = append(paragraphs, field("Merge", red, a.Combined.FailureReason())...)
	}
	return append(append(paragraphs, field("Worker", plain, a.Summary)...), fromView(view.Evidence, s))
}
