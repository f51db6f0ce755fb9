package engine

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/run"
)

// scheduler starts steps as they become ready. One goroutine runs it.
type scheduler struct {
	*driver
	order   []string
	after   map[string][]string // the steps to wait for, which a step may or may not need
	running map[string]bool
	ended   map[string]ending
	done    chan ending
	waiters map[string]chan<- error // a workflow's calls
}

// ending is a step that went as far as it could.
type ending struct {
	id    string
	woken int64 // a later word from a person starts it again
	err   error
}

// stepRequest is a workflow's wish for a step. The reply comes once that has gone as far as it can.
type stepRequest struct {
	id    string
	reply chan<- error
}

func (d *driver) newScheduler() *scheduler {
	return &scheduler{
		driver: d, after: map[string][]string{}, running: map[string]bool{},
		ended: map[string]ending{}, done: make(chan ending), waiters: map[string]chan<- error{},
	}
}

// runPlan carries out the plan's steps, within the command's bounds.
func (d *driver) runPlan(ctx context.Context) error {
	s := d.newScheduler()
	s.order, s.after = d.c.Plan.Order(), d.c.Plan.After()
	if until := d.bounds.Until; until != "" {
		s.order = append(d.c.Plan.Ancestors(until), until)
	}
	s.run(ctx, nil)
	return s.firstError()
}

// firstError is what halted the run, or else what held the earliest step.
func (s *scheduler) firstError() (halt error) {
	s.read(func(*run.Run) { halt = s.halt })
	for _, id := range s.order {
		if err := s.ended[id].err; err != nil {
			return cmp.Or(halt, err)
		}
	}
	return nil
}

// run returns when requests is nil or closed, and no step can go further.
func (s *scheduler) run(ctx context.Context, requests <-chan stepRequest) {
	for {
		s.read(func(r *run.Run) { s.pass(ctx, r) })
		if len(s.running) == 0 && requests == nil {
			return
		}
		select {
		case end := <-s.done:
			delete(s.running, end.id)
			s.ended[end.id] = end
			s.read(func(r *run.Run) {
				if r.Step(end.id).Gate != nil {
					s.gated++
				}
				if end.err != nil && !isLocal(end.err) {
					s.setHalt(end.err)
				}
			})
		case request, open := <-requests:
			if !open {
				requests = nil
				continue
			}
			s.read(func(r *run.Run) { s.add(r, request) })
		case <-s.wake:
		}
	}
}

// add queues a workflow's step behind those that it needs or overlaps.
func (s *scheduler) add(r *run.Run, request stepRequest) {
	s.waiters[request.id] = request.reply
	if slices.Contains(s.order, request.id) {
		return
	}
	step := r.Step(request.id).Step
	for _, id := range s.order {
		if slices.Contains(step.Needs, id) || plan.Overlap(step, r.Step(id).Step) {
			s.after[step.ID] = append(s.after[step.ID], id)
		}
	}
	s.order = append(s.order, step.ID)
}

// pass starts every step that is ready, while there is room.
func (s *scheduler) pass(ctx context.Context, r *run.Run) {
	s.unheeded = false
	parallel := s.c.Budget.Parallel
	if s.bounds.Parallel > 0 {
		parallel = s.bounds.Parallel
	}
	settled := map[string]bool{} // it will go no further in this command
	for _, id := range s.order {
		step := r.Step(id)
		end, ended := s.ended[id]
		unmet := func(need string) bool { return r.Step(need).Gate == nil }
		switch {
		case s.running[id]:
		case step.Gate != nil, ended && end.woken == step.Woken:
			settled[id] = true
		case s.halt != nil, ctx.Err() != nil:
			s.ended[id], settled[id] = ending{id, step.Woken, causeOrHalt(ctx, s.halt)}, true
		case slices.ContainsFunc(s.after[id], func(before string) bool { return !settled[before] }):
		case slices.ContainsFunc(step.Needs, unmet), !s.permits(r.Next(step)):
			settled[id] = true
		case s.bounds.Steps > 0 && s.gated >= s.bounds.Steps:
			settled[id] = true
		case len(s.running) < parallel && (s.bounds.Steps == 0 || s.gated+len(s.running) < s.bounds.Steps):
			s.running[id] = true
			go func(woken int64) { s.done <- ending{id, woken, s.runStep(ctx, id)} }(step.Woken)
		}
		if reply := s.waiters[id]; reply != nil && settled[id] {
			delete(s.waiters, id)
			reply <- s.ended[id].err
		}
	}
}

func causeOrHalt(ctx context.Context, halt error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return halt
}

// permits reports whether the command may carry out a stage.
func (d *driver) permits(stage run.Stage) bool {
	switch only := d.bounds.Only; {
	case stage == run.Done, stage == run.Block, stage == run.Wait:
		return false
	case only == run.Land:
		return stage != run.Work
	case only == run.Check:
		return stage == run.Retake || stage == run.Check
	default:
		return only == "" || stage == only
	}
}
