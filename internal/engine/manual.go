package engine

import (
	"context"
	"errors"
	"fmt"

	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/workspace"
)

// workByHand assigns the step's worktree to a person, or snapshots what they submitted.
func (s *stepRun) workByHand(ctx context.Context, step run.Step) (err error) {
	if step.Assignment.State == run.HandedIn {
		return s.collect(ctx, step)
	}
	task, base, err := s.prepare(ctx, step)
	if err != nil {
		return err
	}
	if err := s.tree.Pin(); err != nil {
		return err
	}
	task.Intro, task.Interrupted = true, false
	return s.record(&run.Assigned{Step: step.ID, Attempt: step.NextAttempt(), Base: base, Dir: s.tree.Dir, Task: prompt.Work(task)})
}

func (s *stepRun) collect(ctx context.Context, step run.Step) (err error) {
	if s.tree != nil {
		s.tree.Release()
	}
	base := step.Assignment.Base
	s.tree = nil
	pinned, err := s.pool.Reopen(ctx, s.partialRef(step))
	if err == nil {
		s.tree = s.env.Adopt(pinned)
	} else if errors.Is(err, workspace.ErrNotPinned) {
		// It was cleaned away, which saved its work first.
		_, base, err = s.prepare(ctx, step)
	}
	if err != nil {
		return err
	}
	worked, err := s.snapshot(ctx, step, base, "")
	if err != nil {
		return err
	}
	if err := s.record(worked); err != nil {
		return err
	}
	return s.tree.Unclaim()
}

// Submit says that a person has finished editing a step's worktree, and resumes.
func (e *Engine) Submit(ctx context.Context, name, id string, o Order) (*run.Run, error) {
	l, err := e.openUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	steps, err := stepsAt(l.r, id, func(s *run.Step) bool { return s.Assignment.State != run.Unassigned })
	switch {
	case err != nil:
		return nil, err
	case len(steps) == 0:
		return nil, problem.New(problem.Usage, "no worktree of run %s waits for edits; that is for --backend manual", l.id).Then(l.r.Summary().Next...)
	case len(steps) > 1:
		return nil, problem.New(problem.Usage, "several worktrees wait for edits; name one with --step").Then("belay status " + l.id)
	}
	id, attempt := steps[0].ID, steps[0].NextAttempt()
	by, err := e.consent(ctx, Trusted, Question{Text: fmt.Sprintf("Submit your edits for step %q?", id), Command: "belay submit " + l.id + " --step " + id})
	if err != nil {
		return nil, err
	}
	err = l.decide(false, func(r *run.Run) ([]run.Body, error) {
		if step := r.Step(id); step.Assignment.State == run.Unassigned || step.NextAttempt() != attempt {
			return nil, problem.New(problem.Paused, "step %q was submitted or rolled back by another command while you were deciding", id).Then("belay status " + l.id)
		}
		return []run.Body{&run.Submitted{Step: id, Attempt: attempt, By: by}}, unfinished(r)
	})
	if err != nil {
		return nil, err
	}
	return l.r, l.proceedUnlessDriven(ctx, by, o)
}
