package engine

import (
	"belay/internal/problem"
	"belay/internal/run"
)

// Ending is how the command that drove a run ended, or would have.
func Ending(r *run.Run) error {
	s, kind := r.Summary(), problem.Paused
	switch {
	case s.State == run.StateFinalized || s.State == run.StatePassed:
		return nil
	case s.State == run.StateCancelled:
		kind = problem.Blocked
	case s.State != run.StateProposed && r.Stop != nil && r.Stop.Reason != "":
		kind = r.Stop.Exit
	}
	if kind == 0 {
		return nil
	}
	return problem.New(kind, "%s", s.Reason).Then(s.Next...)
}
