package engine

import (
	"context"
	"strings"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// Finalizing says how to finalize a run.
type Finalizing struct {
	Merge   bool // move the user's branch too
	Partial bool // take a workflow with the gates that it has, though some calls failed
	Detach  bool // leave any checks to another process
}

// Finalize signs the receipt and hands the branch to the user. It first lands
// what is ready and passes the final gate, but starts no worker.
func (e *Engine) Finalize(ctx context.Context, name string, how Finalizing) (*run.Run, error) {
	l, err := e.store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	r, o := l.Run(), Order{Detach: how.Detach, Bounds: run.Bounds{Only: run.Land, Merge: how.Merge}}
	if err := proposal.VetBoundsFor(r, o.Bounds); err != nil {
		return r, err
	}
	if r.Cancelled != nil {
		return r, r.RequireOpen()
	}
	if r.Passed() {
		return r, e.conclude(ctx, l, o)
	}
	if how.Partial {
		if err := e.waive(ctx, l); err != nil {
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
		return r, problem.New(kind, "run %s cannot be finalized: it is %s, with %d of %s gated", l.ID, s.State, s.Gated, text.Count(s.Planned, "step")).Then(s.Next...)
	}
	return r, e.proceed(ctx, l, "", o)
}

// waive accepts a workflow's result without the calls that failed.
func (e *Engine) waive(ctx context.Context, l *runstore.Ledger) error {
	if l.Run().Live || l.Run().Returned == nil || l.Run().Returned.Error != "" {
		return problem.New(problem.Usage, "--partial is for a workflow that has returned, though some of its calls failed").Then("belay status " + l.ID)
	}
	seen := l.Run().Returned
	returned := *seen
	q := consent.Question{Text: "Go on without " + text.List(returned.Failed, 5) + "?", Command: "belay finalize " + l.ID + " --partial"}
	var err error
	if returned.Waived, err = e.consent(ctx, consent.Person, q); err != nil {
		return err
	}
	return l.Decide(func(r *run.Run) ([]run.Body, error) {
		if r.Returned != seen || r.Driver != nil && e.store.Locked(l.ID) {
			return nil, errChanged(l.ID)
		}
		return []run.Body{&returned}, r.RequireOpen()
	})
}

// conclude asks, and finalizes a run that has passed. If the order says to merge, it also merges one that is finalized.
func (e *Engine) conclude(ctx context.Context, l *runstore.Ledger, o Order) error {
	r := l.Run()
	merge := o.Bounds.Merge && (r.Merged == nil || r.AwaitsRenewal())
	if r.Finalized != nil && !merge {
		return nil
	}
	q := consent.Question{Text: "Finalize the run, and sign its receipt?", Command: "belay finalize " + l.ID}
	if merge {
		if err := proposal.VetBoundsFor(r, run.Bounds{Merge: true}); err != nil {
			return err
		}
		q.Text, q.Command = "Finalize the run, and merge it into "+strings.TrimPrefix(r.Onto, "refs/heads/")+"?", q.Command+" --merge"
	}
	for _, g := range r.Gates {
		q.Details = append(q.Details, g.Commit.Short()+" "+g.Step+": "+text.List(r.Step(g.Step).Last().Paths(), 4))
	}
	tip := r.Tip()
	by, err := e.consent(ctx, consent.ToFinalize(r), q)
	if err != nil {
		return err
	}
	grant := &run.Granted{By: by, Finalize: tip, Bounds: run.Bounds{Merge: merge}}
	if o.Detach && merge { // A merge onto a branch that has moved runs the checks.
		return e.detach(ctx, l, grant)
	}
	return e.driveGranted(ctx, l, grant)
}

// errChanged refuses an answer to a question about a state that has passed.
func errChanged(id string) error {
	return problem.New(problem.Paused, "the run changed while you were deciding").Then("belay status " + id)
}
