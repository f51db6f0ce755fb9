package engine

import (
	"context"
	"strings"

	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/text"
)

// Finalize signs the receipt and hands the branch to the user. It first lands
// what is ready and passes the final gate, but starts no worker. With partial,
// a workflow is finalized with the gates that it has, though some calls failed.
func (e *Engine) Finalize(ctx context.Context, name string, merge, partial bool) (*run.Run, error) {
	l, err := e.open(ctx, name)
	if err != nil {
		return nil, err
	}
	r, bounds := l.r, run.Bounds{Only: run.Land, Merge: merge}
	if err := vetBounds(r, bounds); err != nil {
		return r, err
	}
	if r.Cancelled != nil {
		return r, unfinished(r)
	}
	if r.Passed() {
		return r, l.conclude(ctx, merge)
	}
	if partial {
		if err := l.waive(ctx); err != nil {
			return r, err
		}
	}
	ready := len(r.Steps) > 0 && r.Contract.Workflow == nil
	for _, s := range r.Steps {
		ready = ready && (s.Gate != nil || r.Next(s) == run.Land)
	}
	if !r.Approved() || !ready && !r.Returned.Complete() {
		s, kind := r.Summary(), problem.Paused
		if s.State == run.StateBlocked {
			kind = problem.Blocked
		}
		return r, problem.New(kind, "run %s cannot be finalized: it is %s, with %d of %s gated", l.id, s.State, s.Gated, text.Count(s.Planned, "step")).Then(s.Next...)
	}
	return r, l.proceed(ctx, "", Order{Bounds: bounds})
}

// waive accepts a workflow's result without the calls that failed.
func (l *ledger) waive(ctx context.Context) error {
	if l.r.Live || l.r.Returned == nil || l.r.Returned.Error != "" {
		return problem.New(problem.Usage, "--partial is for a workflow that has returned, though some of its calls failed").Then("belay status " + l.id)
	}
	returned := *l.r.Returned
	q := Question{Text: "Go on without " + text.List(returned.Failed, 5) + "?", Command: "belay finalize " + l.id + " --partial"}
	var err error
	if returned.Waived, err = l.e.consent(ctx, person, q); err != nil {
		return err
	}
	return l.record(&returned)
}

func finalizingNeeds(r *run.Run) Policy {
	if len(r.Gates) == 0 {
		return Safe
	}
	return FullAuthority
}

// conclude asks, and finalizes a run that has passed. With merge, it merges one that is finalized too.
func (l *ledger) conclude(ctx context.Context, merge bool) error {
	r := l.r
	if merge = merge && r.Merged == nil; r.Finalized != nil && !merge {
		return nil
	}
	q := Question{Text: "Finalize the run, and sign its receipt?", Command: "belay finalize " + l.id}
	if merge {
		if err := vetBounds(r, run.Bounds{Merge: true}); err != nil {
			return err
		}
		q.Text, q.Command = "Finalize the run, and merge it into "+strings.TrimPrefix(r.Onto, "refs/heads/")+"?", q.Command+" --merge"
	}
	for _, g := range r.Gates {
		q.Details = append(q.Details, text.Short(g.Commit)+" "+g.Step+": "+text.List(r.Step(g.Step).Last().Paths(), 4))
	}
	tip := r.Tip()
	by, err := l.e.consent(ctx, finalizingNeeds(r), q)
	if err != nil {
		return err
	}
	return l.drive(ctx, by, run.Bounds{}, func(d *driver, ctx context.Context) (err error) {
		d.read(func(r *run.Run) {
			if !r.Passed() || r.Tip() != tip {
				err = problem.New(problem.Paused, "the run changed while you were looking at it")
			}
		})
		if err != nil {
			return err
		}
		return d.finalize(ctx, by, merge)
	})
}

func (d *driver) finalize(ctx context.Context, by string, merge bool) error {
	d.retireBackends()
	var done, gated bool
	d.read(func(r *run.Run) { done, gated = r.Finalized != nil, len(r.Gates) > 0 })
	if merge && gated {
		if err := d.merge(ctx); err != nil {
			return err
		}
	}
	if done {
		return nil
	}
	finalized := &run.Finalized{By: by}
	if gated {
		var err error
		if finalized.Receipt, err = d.storeReceipt(ctx, by); err != nil {
			return err
		}
	}
	return d.decide(true, func(r *run.Run) ([]run.Body, error) { return []run.Body{finalized}, unfinished(r) })
}

// storeReceipt signs the run's evidence, and keeps it under a ref.
func (d *driver) storeReceipt(ctx context.Context, by string) (blob string, err error) {
	signer, err := d.signer()
	if err != nil {
		return "", err
	}
	var statement receipt.Statement
	err = d.decide(false, func(*run.Run) ([]run.Body, error) { return []run.Body{d.clock()}, nil })
	if err != nil {
		return "", err
	}
	d.read(func(r *run.Run) { statement = receipt.Build(r, d.redactor, install.Version, by) })
	envelope, err := receipt.Seal(statement, signer)
	if err != nil {
		return "", err
	}
	if blob, err = d.Repo.WriteBlob(ctx, envelope); err != nil {
		return "", err
	}
	return blob, d.Repo.UpdateRefs(ctx, git.RefUpdate{Name: run.Ref(d.id, "receipt"), New: blob, Force: true})
}
