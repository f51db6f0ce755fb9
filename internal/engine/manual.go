package engine

import (
	"context"
	"errors"

	"belay/internal/prompt"
	"belay/internal/run"
	"belay/internal/workspace"
)

// workByHand assigns the step's worktree to a person, or snapshots what they submitted.
func (s *stepRun) workByHand(ctx context.Context, step run.Step) (err error) {
	if step.Submitted {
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
	return s.record(&run.Assigned{Step: step.ID, Base: base, Dir: s.tree.Dir, Task: prompt.Work(task)})
}

func (s *stepRun) collect(ctx context.Context, step run.Step) (err error) {
	if s.tree != nil {
		s.tree.Release()
	}
	base := step.Assigned.Base
	s.tree, err = s.pool.Reopen(ctx, s.partialRef(step))
	if errors.Is(err, workspace.ErrNotPinned) {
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
