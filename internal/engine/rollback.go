package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Rollback undoes a step and those that need it. The other gates land again, through their checks.
func (e *Engine) Rollback(ctx context.Context, name, id, note string) (*run.Run, error) {
	l, err := e.openUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	r := l.r
	step, err := findStep(r, id)
	switch {
	case err != nil:
		return nil, err
	case r.Live:
		return nil, errDriven(r)
	case id == run.FinalID || step.Gate == nil && len(step.Attempts) == 0 && r.Agent(id) == nil:
		return nil, problem.New(problem.Usage, "step %q has no work to undo", id)
	case !r.Approved():
		return nil, problem.New(problem.Paused, "the revised plan needs approval first").Then("belay approve " + l.id)
	}
	undone := &run.RolledBack{Steps: append([]string{id}, r.Plan().Dependents(id)...), Note: note}
	undone.By, err = e.consent(ctx, person, Question{
		Text:    fmt.Sprintf("Undo %s? The work is kept under a ref.", text.List(undone.Steps, 8)),
		Command: "belay rollback " + l.id + " --step " + id + flagWith("--note", note),
	})
	if err != nil {
		return nil, err
	}
	return r, l.drive(ctx, undone.By, run.Bounds{Only: run.Land}, func(d *driver, ctx context.Context) error { return d.rollBack(ctx, undone) })
}

// opsToRedo is what undone steps had spent, and one more final review.
func opsToRedo(r *run.Run, steps []string) int {
	ops := 1
	for _, id := range steps {
		ops += 2 * r.Step(id).Spent()
	}
	return ops
}

func (d *driver) rollBack(ctx context.Context, undone *run.RolledBack) error {
	if err := d.recover(ctx); err != nil {
		return err
	}
	var gates []run.Gate
	var branch string
	d.read(func(r *run.Run) {
		gates, branch = slices.Clone(r.Gates), r.Branch
		undone.Kept = r.Ref("rolled-back/" + strconv.FormatInt(r.Head().Seq, 10))
		undone.Ops = opsToRedo(r, undone.Steps)
	})
	where, err := d.Repo.CheckedOut(ctx, "refs/heads/"+branch)
	if err != nil {
		return err
	}
	if where != "" {
		return errCheckedOut(branch, where).Then("belay rollback " + d.id + " --step " + undone.Steps[0] + flagWith("--note", undone.Note))
	}
	if err := d.Repo.UpdateRefs(ctx, git.RefUpdate{Name: undone.Kept, New: d.tip(), Force: true}); err != nil {
		return err
	}
	if err := d.decide(true, func(r *run.Run) ([]run.Body, error) { return []run.Body{undone}, unfinished(r) }); err != nil {
		return err
	}
	if err := d.syncBranch(ctx); err != nil {
		return err
	}
	for _, g := range gates {
		ready := false
		d.read(func(r *run.Run) {
			step := r.Step(g.Step)
			ready = r.Next(step) == run.Land && !slices.ContainsFunc(step.Needs, func(need string) bool { return r.Step(need).Gate == nil })
		})
		if ready {
			if err := d.runStep(ctx, g.Step); err != nil {
				return err
			}
		}
	}
	return bound("step %q was rolled back", undone.Steps[0])
}
