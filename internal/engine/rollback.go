package engine

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/consent"
	"belay/internal/driver"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Rollback undoes a step and those that need it. The other gates land again, through their checks.
func (e *Engine) Rollback(ctx context.Context, name, id, note string, detach bool) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	r := l.Run()
	step, err := r.FindStep(id)
	switch {
	case err != nil:
		return nil, err
	case r.Live:
		return nil, runstore.DrivenError(r)
	case id == run.FinalID || step.Gate == nil && len(step.Attempts) == 0 && r.Agent(id) == nil:
		return nil, problem.New(problem.Usage, "step %q has no work to undo", id)
	case !r.Approved():
		return nil, problem.New(problem.Paused, "the revised plan needs approval first").Then("belay approve " + l.ID)
	}
	seen := driver.WorkDigest(r)
	undone := &run.RolledBack{Steps: append([]string{id}, r.Plan().Dependents(id)...), Note: note}
	undone.By, err = e.consent(ctx, consent.Person, consent.Question{
		Text:    fmt.Sprintf("Undo %s? The work is kept under a ref.", text.List(undone.Steps, 8)),
		Command: "belay rollback " + l.ID + " --step " + id + text.Flag("--note", note),
	})
	if err != nil {
		return nil, err
	}
	bounds := run.Bounds{Only: run.Land}
	err = e.drive(ctx, l, undone.By, bounds, func(ctx context.Context, d *driver.Driver) (err error) {
		if bounds.Reland, err = d.RollBack(ctx, undone, seen); err != nil {
			return err
		}
		return driver.RolledBack(l)
	})
	bounds.Reland = slices.DeleteFunc(bounds.Reland, func(id string) bool { return r.Next(r.Step(id)) != run.Land })
	if err != nil || len(bounds.Reland) == 0 {
		return r, err
	}
	return r, e.launch(ctx, l, undone.By, Order{Detach: detach, Bounds: bounds})
}
