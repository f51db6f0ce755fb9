package engine

import (
	"context"
	"slices"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
)

// Stage carries out just run.Check or run.Review, on the snapshots that are
// ready for it. A check that failed is run again. It gives the steps whose evidence it concerns: with none
// ready, those that already have it.
func (e *Engine) Stage(ctx context.Context, name string, stage run.Stage, detach bool) (*run.Run, []*run.Step, error) {
	l, err := e.store.Open(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	r := l.Run()
	has := func(s *run.Step) bool {
		a := s.Last()
		return a != nil && (a.FailureReason() != "" || stage == run.Check && a.Checked != nil || a.Reviewed != nil)
	}
	current := func(test func(*run.Step) bool) []*run.Step {
		return slices.DeleteFunc(slices.Clone(r.AllSteps()), func(s *run.Step) bool {
			return !test(s) || s.ID == run.FinalID && (len(r.Gates) < len(r.Steps) || len(r.Gates) == 0)
		})
	}
	var by string
	if stage == run.Check {
		if by, err = e.reopenFailedChecks(ctx, l, current(r.CanCheckAgain)); err != nil {
			return r, nil, err
		}
	}
	steps := current(func(s *run.Step) bool { return r.Next(s) == stage || stage == run.Check && r.Next(s) == run.Retake })
	if len(steps) > 0 && r.IsOpen() {
		err := e.proceed(ctx, l, by, Order{Detach: detach, Bounds: run.Bounds{Only: stage}})
		if detach || err != nil && slices.ContainsFunc(steps, func(s *run.Step) bool { return !has(s) }) {
			return r, nil, err
		}
	} else if steps = current(func(s *run.Step) bool { return has(s) && s.Gate == nil }); len(steps) == 0 {
		steps = current(has)
	}
	if len(steps) == 0 {
		next := r.Summary().Next
		if stage == run.Review && len(current(func(s *run.Step) bool { return r.Next(s) == run.Check })) > 0 {
			next = []string{"belay check " + r.ID}
		}
		return r, nil, problem.New(problem.Paused, "no snapshot of run %s is ready for a %s", r.ID, stage).Then(next...)
	}
	for _, s := range steps {
		if a := s.Last(); a.FailureReason() != "" && (stage == run.Review || a.Reviewed == nil) {
			return r, steps, problem.New(problem.Blocked, "step %q earns no gate: %s", s.ID, a.FailureReason()).Then(r.Summary().Next...)
		}
	}
	return r, steps, nil
}

// reopenFailedChecks has the steps' latest snapshots checked again. It gives the consent that it got, if it needed any.
func (e *Engine) reopenFailedChecks(ctx context.Context, l *runstore.Ledger, steps []*run.Step) (by string, err error) {
	if r := l.Run(); len(steps) == 0 || r.Live || !r.IsOpen() || !r.Approved() {
		return "", nil
	}
	question := consent.Question{Text: "Run the failed checks of run " + l.ID + " again?", Command: "belay check " + l.ID}
	if by, err = e.consent(ctx, consent.Trusted, question); err != nil {
		return "", err
	}
	return by, l.Decide(func(r *run.Run) (bodies []run.Body, err error) {
		for _, s := range steps {
			if s = r.Step(s.ID); !r.CanCheckAgain(s) {
				return nil, errChanged(l.ID)
			}
			bodies = append(bodies, &run.CheckReopened{Step: s.ID, Attempt: s.Last().Number, By: by})
		}
		return bodies, r.RequireOpen()
	})
}
