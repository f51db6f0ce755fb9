package engine

import (
	"context"

	"belay/internal/run"
	"belay/internal/workspace"
)

// stepRun takes one step through its stages. It keeps the step's worktrees
// and the worker's thread between attempts; all else comes from the journal.
type stepRun struct {
	*driver
	room   *room
	tree   *workspace.Worktree
	holds  string // the snapshot whose work is still in tree, or ""
	worker *conversation
}

// runStep goes on until the step is gated, blocked or waiting, or may do no more.
func (d *driver) runStep(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &stepRun{driver: d, room: d.newRoom(id)}
	defer func() {
		cancel()
		s.worker.close()
		s.room.release()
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
	return s.land(ctx, step)
}

// newRoom is a clean room that reuses the run's earlier results.
func (d *driver) newRoom(who string) *room {
	return &room{site: d.site, who: who, earlier: func(key run.CheckKey) (result run.CheckResult, ok bool) {
		d.read(func(r *run.Run) { result, ok = r.Results[key] })
		return result, ok
	}}
}
