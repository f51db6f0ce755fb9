package engine

import (
	"context"
	"fmt"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
)

// Submit says that a person has finished editing a step's worktree, and resumes.
func (e *Engine) Submit(ctx context.Context, name, id string, o Order) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	steps, err := l.Run().StepsWhere(id, func(s *run.Step) bool { return s.Assignment.State != run.Unassigned })
	switch {
	case err != nil:
		return nil, err
	case len(steps) == 0:
		return nil, problem.New(problem.Usage, "no worktree of run %s waits for edits; that is for --backend manual", l.ID).Then(l.Run().Summary().Next...)
	case len(steps) > 1:
		return nil, problem.New(problem.Usage, "several worktrees wait for edits; name one with --step").Then("belay status " + l.ID)
	}
	id, attempt := steps[0].ID, steps[0].NextAttempt()
	by, err := e.consent(ctx, consent.Trusted, consent.Question{Text: fmt.Sprintf("Submit your edits for step %q?", id), Command: "belay submit " + l.ID + " --step " + id})
	if err != nil {
		return nil, err
	}
	err = l.Decide(func(r *run.Run) ([]run.Body, error) {
		if step := r.Step(id); step.Assignment.State == run.Unassigned || step.NextAttempt() != attempt {
			return nil, problem.New(problem.Paused, "step %q was submitted or rolled back by another command while you were deciding", id).Then("belay status " + l.ID)
		}
		return []run.Body{&run.Submitted{Step: id, Attempt: attempt, By: by}}, r.RequireOpen()
	})
	if err != nil {
		return nil, err
	}
	return l.Run(), e.proceedUnlessDriven(ctx, l, by, o)
}
