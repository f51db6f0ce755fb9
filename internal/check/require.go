package check

import (
	"slices"

	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/text"
)

// RequirePrograms refuses a step's checks if one could never pass. missingFrom lists the programs that a command lacks.
func RequirePrograms(step string, checks []plan.Check, missingFrom func(command string) []string) error {
	for _, c := range checks {
		if missing := missingFrom(c.Run); len(missing) > 0 {
			return problem.New(problem.Usage, "the check %q of step %q needs %s, which is not on PATH",
				text.Clip(c.Run, 120), step, text.List(slices.Compact(missing), 5))
		}
	}
	return nil
}
