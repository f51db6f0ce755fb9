package proposal

import (
	"cmp"
	"slices"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/suggest"
)

// VetBounds refuses bounds that no run could meet.
func VetBounds(b run.Bounds) error {
	if b.Steps < 0 || b.Parallel < 0 || b.Parallel > MaxParallel {
		return problem.New(problem.Usage, "--steps must be at least 1, and --parallel from 1 to %d", MaxParallel)
	}
	return nil
}

// VetBoundsFor refuses bounds that this run cannot meet.
func VetBoundsFor(r *run.Run, b run.Bounds) error {
	c := r.Contract
	if err := mergeable(c, len(c.Dirty) > 0, r.Onto); b.Merge && err != nil {
		return err
	}
	return cmp.Or(vetUntil(c, b.Until), VetBounds(b))
}

func vetUntil(c run.Contract, step string) error {
	switch {
	case step != "" && c.Workflow != nil:
		return problem.New(problem.Usage, "--until needs a plan; a workflow's steps are not known beforehand")
	case step != "" && !c.Unplanned() && !slices.Contains(c.Plan.IDs(), step):
		return problem.New(problem.Usage, "--until names %q, which is no step of the plan%s", step, suggest.Hint(step, c.Plan.IDs()))
	}
	return nil
}
