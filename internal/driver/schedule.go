package driver

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/plan"
	"belay/internal/run"
)

// scheduler starts steps as they become ready. One goroutine runs it.
type scheduler struct {
	driver  *Driver
	order   []string
	after   map[string][]string // the steps to wait for, which a step may or may not need
	running map[string]bool
	ended   map[string]stepResult
	done    chan stepResult
	waiters map[string]chan<- error // the reply channels of a workflow's calls, by step
}

// stepResult is the outcome of a step that went as far as it could.
type stepResult struct {
	id        string
	resumedAt int64 // the step's ResumedAt when it started; an answer or a retry changes that, and the step starts again
	err       error
}

// StepRequest is a workflow's call for a step. The reply comes once that has gone as far as it can.
type StepRequest struct {
	ID    string
	Reply chan<- error
}

func (d *Driver) newScheduler() *scheduler {
	return &scheduler{
		driver: d, after: map[string][]string{}, running: map[string]bool{},
		ended: map[string]stepResult{}, done: make(chan stepResult), waiters: map[string]chan<- error{},
	}
}

// runPlan carries out the plan's steps, within the command's bounds.
func (d *Driver) runPlan(ctx context.Context) error {
	s := d.newScheduler()
	s.order, s.after = d.contract.Plan.Order(), d.contract.Plan.After()
	if until := d.bounds.Until; until != "" {
		s.order = append(d.contract.Plan.Ancestors(until), until)
	}
	s.run(ctx, nil)
	return s.firstError()
}

// firstError is what halted the run, or else what held the earliest step.
func (s *scheduler) firstError() error {
	for _, id := range s.order {
		if err := s.ended[id].err; err != nil {
			return cmp.Or(s.driver.Halted(), err)
		}
	}
	return nil
}

// run returns when requests is nil or closed, and no step can go further.
func (s *scheduler) run(ctx context.Context, requests <-chan StepRequest) {
	for {
		s.driver.ledger.Read(func(r *run.Run) { s.pass(ctx, r) })
		if len(s.running) == 0 && requests == nil {
			return
		}
		select {
		case end := <-s.done:
			delete(s.running, end.id)
			s.ended[end.id] = end
			if _, gaveUp := s.driver.gaveUpPlace.LoadAndDelete(end.id); gaveUp && end.err == nil {
				delete(s.ended, end.id) // If it did not land, it may start again.
			}
			s.driver.ledger.Read(func(r *run.Run) {
				if r.Step(end.id).Gate != nil {
					s.driver.gated.Add(1)
				}
				if end.err != nil && !IsLocal(end.err) {
					s.driver.Halt(end.err)
				}
			})
		case request, open := <-requests:
			if !open {
				requests = nil
				continue
			}
			s.driver.ledger.Read(func(r *run.Run) { s.add(r, request) })
		case <-s.driver.control.wake:
		}
	}
}

// add queues a workflow's step behind those that it needs or overlaps.
func (s *scheduler) add(r *run.Run, request StepRequest) {
	s.waiters[request.ID] = request.Reply
	if slices.Contains(s.order, request.ID) {
		return
	}
	step := r.Step(request.ID).Step
	for _, id := range s.order {
		if slices.Contains(step.Needs, id) || plan.Overlap(step, r.Step(id).Step) {
			s.after[step.ID] = append(s.after[step.ID], id)
		}
	}
	s.order = append(s.order, step.ID)
}

// pass starts every step that is ready, while there is room. It runs with the ledger locked.
//
// Steps are visited in an order in which each comes after those that it waits for.
// So one visit is enough to tell which of them will go no further in this command.
func (s *scheduler) pass(ctx context.Context, r *run.Run) {
	d := s.driver
	d.control.takeAnswer()
	halt := d.control.halted()
	if ctx.Err() != nil {
		halt = context.Cause(ctx)
	}
	parallel, limit, gated := cmp.Or(d.bounds.Parallel, d.contract.Budget.Parallel), d.bounds.Steps, int(d.gated.Load())
	busy := len(s.running)
	d.gaveUpPlace.Range(func(_, _ any) bool { busy--; return true })
	finished := map[string]bool{} // will go no further in this command
	for _, id := range s.order {
		step := r.Step(id)
		end, ended := s.ended[id]
		unmet := func(need string) bool { return r.Step(need).Gate == nil }
		switch {
		case s.running[id]:
		case step.Gate != nil, ended && end.resumedAt == step.ResumedAt:
			finished[id] = true
		case halt != nil:
			s.ended[id], finished[id] = stepResult{id, step.ResumedAt, halt}, true
		case slices.ContainsFunc(s.after[id], func(before string) bool { return !finished[before] }):
		case slices.ContainsFunc(step.Needs, unmet), !permits(d.bounds, r.Next(step)), limit > 0 && gated >= limit:
			finished[id] = true
		case busy < parallel && (limit == 0 || gated+len(s.running) < limit):
			s.running[id] = true
			busy++
			go func(resumedAt int64) { s.done <- stepResult{id, resumedAt, d.runStep(ctx, id)} }(step.ResumedAt)
		}
		if reply := s.waiters[id]; reply != nil && finished[id] {
			delete(s.waiters, id)
			reply <- s.ended[id].err
		}
	}
}

// givePlaceUp lets another step start while this one waits for its landing.
func (d *Driver) givePlaceUp(step string) {
	if _, already := d.gaveUpPlace.LoadOrStore(step, true); !already {
		d.control.wakeScheduler()
	}
}

// permits reports whether a command with these bounds may carry out a stage.
func permits(bounds run.Bounds, stage run.Stage) bool {
	switch only := bounds.Only; {
	case stage == run.Done, stage == run.Block, stage == run.Wait, stage == run.Ask:
		return false
	case only == run.Land:
		return stage != run.Work
	case only == run.Check:
		return stage == run.Retake || stage == run.Check
	default:
		return only == "" || stage == only
	}
}

// ServeSteps runs the steps that a workflow asks for, until requests is closed and none can go further.
func (d *Driver) ServeSteps(ctx context.Context, requests <-chan StepRequest) {
	d.newScheduler().run(ctx, requests)
}

// RunAddedSteps moves on the steps that a workflow has asked for, without running its script.
func (d *Driver) RunAddedSteps(ctx context.Context) error {
	s := d.newScheduler()
	d.ledger.Read(func(r *run.Run) {
		for _, step := range r.Steps {
			s.add(r, StepRequest{ID: step.ID})
		}
	})
	s.run(ctx, nil)
	return cmp.Or(s.firstError(), AtBound("it is ready to go on"))
}
