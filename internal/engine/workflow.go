package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workflow"
)

// errRestart ends a pass through a script, once its calls under way have finished.
var errRestart = errors.New("the script starts again")

// runWorkflow runs the script, replaying what is journaled, until no person has asked for more.
func (d *driver) runWorkflow(ctx context.Context) error {
	readers := d.env.NewReaderPool()
	defer readers.Close()
	for {
		var finished bool
		d.read(func(r *run.Run) {
			finished = r.Returned.Complete()
			d.restart = false
		})
		if finished {
			return nil
		}
		if d.bounds.Only != "" {
			return d.runAddedSteps(ctx)
		}
		h := &host{driver: d, readers: readers, requests: make(chan stepRequest), failed: map[string]string{}, calls: map[string]workflow.AgentCall{}}
		err := h.pass(ctx)
		var again bool
		d.read(func(*run.Run) { again = d.restart && d.halt == nil })
		if !again || ctx.Err() != nil {
			return err
		}
	}
}

// runAddedSteps moves on the steps that the script has asked for, without running it.
func (d *driver) runAddedSteps(ctx context.Context) error {
	s := d.newScheduler()
	d.read(func(r *run.Run) {
		for _, step := range r.Steps {
			s.add(r, stepRequest{id: step.ID})
		}
	})
	s.run(ctx, nil)
	if err := s.firstError(); err != nil {
		return err
	}
	return bound("it is ready to go on")
}

// pass runs the script once, and journals how it ended.
func (h *host) pass(ctx context.Context) error {
	w := h.c.Workflow
	limits := workflow.Limits{Concurrency: h.bounds.Parallel}
	h.read(func(r *run.Run) {
		limits.IDs = maps.Clone(r.CallIDs)
		h.rerun = func(id string) { h.runAgain(ctx, id) }
		h.said = map[string]int{}
		for _, e := range r.Events {
			if note, ok := e.Body.(*run.Noted); ok {
				h.said[note.Text]++
			}
		}
	})
	scheduled := make(chan struct{})
	go func() {
		defer close(scheduled)
		h.newScheduler().run(ctx, h.requests)
	}()
	result, err := workflow.Run(ctx, workflow.Script{Name: w.Name, Origin: w.Origin, Source: w.Script}, w.Args, limits, h)
	close(h.requests)
	<-scheduled

	var restart bool
	h.read(func(*run.Run) { restart, h.rerun = h.restart, nil })
	h.reruns.Wait()
	switch kind := problem.KindOf(err); {
	case h.stop != nil:
		return h.stop
	case restart, err != nil && kind != problem.Usage && kind != problem.Blocked, ctx.Err() != nil:
		return err
	}
	returned := &run.Returned{Result: result, Failed: slices.Sorted(maps.Keys(h.failed))}
	if err != nil {
		returned.Error, _ = parts(err)
	}
	if err := h.record(returned); err != nil {
		return err
	}
	return h.verdict(returned, err)
}

// verdict is the error of a script that failed, or some of whose calls did.
func (h *host) verdict(returned *run.Returned, scriptErr error) error {
	var reasons []string
	for _, id := range returned.Failed[:min(5, len(returned.Failed))] {
		reasons = append(reasons, "\n  "+id+": "+text.Clip(text.Line(h.failed[id]), 200))
	}
	switch {
	case scriptErr != nil && len(reasons) == 0 && h.c.Workflow.Origin == workflow.BuiltIn:
		return problem.New(problem.KindOf(scriptErr), "%s", returned.Error).Then("belay cancel " + h.id)
	case scriptErr != nil && len(reasons) == 0:
		return problem.New(problem.KindOf(scriptErr), "the script failed: %s\nAfter an edit, only calls that are new will run.", returned.Error).Then("belay resume " + h.id)
	case len(reasons) == 0:
		return nil
	}
	cause := text.Count(len(returned.Failed), "call") + " of the workflow gave no result:" + strings.Join(reasons, "")
	if scriptErr != nil {
		cause += "\nThe script then failed: " + returned.Error
	}
	next := []string{"belay logs " + h.id, "belay retry " + h.id}
	h.read(func(r *run.Run) {
		if len(r.Gates) > 0 && scriptErr == nil {
			next = append(next, "belay finalize "+h.id+" --partial")
		}
	})
	return problem.New(problem.Blocked, "%s", cause).Then(next...)
}
