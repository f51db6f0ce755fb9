package engine

import (
	"context"
	"errors"
	"slices"

	"belay/internal/cleanroom"
	"belay/internal/run"
)

// stepRun takes one step through its stages. It keeps the step's worktrees
// and the worker's thread between attempts; all else comes from the journal.
type stepRun struct {
	*driver
	room   *cleanroom.Room
	tree   *cleanroom.Worktree
	holds  string // the snapshot whose work is still in tree, or ""
	worker *conversation
}

// runStep goes on until the step is gated, blocked or waiting, or may do no more.
func (d *driver) runStep(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &stepRun{driver: d, room: d.env.NewRoom(id)}
	defer func() {
		cancel()
		s.worker.close()
		s.room.Release()
		if s.tree != nil {
			s.tree.Release()
		}
	}()
	for {
		step, stage := d.step(id)
		if !d.permits(stage) || stage == run.Work && step.Assignment.State == run.Editing {
			return nil
		}
		err := d.paused()
		if err == nil {
			err = s.advance(ctx, step, stage)
		}
		if _, ok := errors.AsType[*obstacleError](err); ok {
			return d.obstructed(id, err)
		}
		if err != nil || id == run.FinalID && stage == run.Land {
			return causeOr(ctx, err)
		}
	}
}

func (s *stepRun) advance(ctx context.Context, step run.Step, stage run.Stage) error {
	switch {
	case stage == run.Work && (s.c.Backend.Name == run.Manual || step.Assignment.State == run.HandedIn):
		return s.workByHand(ctx, step)
	case stage == run.Work:
		return s.work(ctx, step)
	case stage == run.Retake && step.ID == run.FinalID:
		return s.takeWhole(ctx, step)
	case stage == run.Retake:
		return s.retake(ctx, step)
	case stage == run.Check:
		return s.check(ctx, step)
	case stage == run.Review:
		return s.review(ctx, step)
	case step.ID == run.FinalID:
		return s.record(&run.Passed{Commit: step.Last().Commit})
	}
	if err := s.land(ctx, step); err != nil {
		return err
	}
	if step, _ = s.step(step.ID); step.Gate == nil {
		return nil
	}
	return s.room.Keep(step.Gate.Tree)
}

// subject is what a step's checks run on.
func (d *driver) subject(step run.Step, commit, tree, base string) cleanroom.Subject {
	on := cleanroom.Subject{Commit: commit, Tree: tree, Base: base, Network: step.Network}
	if step.ID == run.FinalID {
		// All of this has been reviewed, and its setup may need what any step's did.
		d.read(func(r *run.Run) {
			on.Network = slices.ContainsFunc(r.Steps, func(s *run.Step) bool { return s.Network })
		})
	}
	return on
}
