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
func stepTerms(r *run.Run, s *run.Step) []para {
	var checks []string
	for _, c := range s.Checks {
		checks = append(checks, c.Run)
	}
	paras := slices.Concat(
		field("Goal", plain, s.Goal), field("Scope", plain, strings.Join(s.Scope, ", ")), field("Forbid", plain, strings.Join(s.Forbid, ", ")),
		field("Checks", plain, checks...), field("Done when", plain, r.DoneFor(s)...), field("Needs", plain, strings.Join(s.Needs, ", ")),
	)
	if s.Human {
		paras = append(paras, field("Gate", yellow, "a person must approve it")...)
	}
	return paras
}

// stepResult is the evidence of a step's latest attempt.
func stepResult(r *run.Run, s *run.Step) []para {
	_, colour := look(stepState(r, s))
	paras := field("Held", colour, r.Why(s))
	if s.Gate != nil {
		paras = field("Gated", green, text.Short(s.Gate.Commit)+" on "+r.Branch)
	}
	a := s.Last()
	if a == nil {
		return append(paras, aside("It has no snapshot yet.")...)
	}
	var files []string
	for _, f := range a.Files {
		files = append(files, fmt.Sprintf("%s +%d -%d", line(f.Path), f.Added, f.Removed))
	}
	paras = slices.Concat(paras, field("Changes", plain, text.List(files, 50)), field("Set aside", yellow, text.List(run.AsidePaths(s.SetAside()), 50)))
	if answer := a.Answered; answer != nil && answer.Approve {
		paras = append(paras, field("Person", green, "approved it")...)
	} else if answer != nil {
		paras = append(paras, field("Person", red, strings.TrimSuffix("rejected it: "+answer.Note, ": "))...)
	}
	if a.Combined != nil {
		paras = append(paras, field("Merge", red, a.Combined.Shortfall())...)
	}
	return append(append(paras, field("Worker", plain, a.Summary)...), viewed(view.Evidence, s))
}
