// Package pullrequest pushes a finalized run's branch and receipt, keeps its pull request up to
// date, and follows that pull request until it is green. The caller gets the user's consent.
package pullrequest

import (
	"context"
	"errors"
	"slices"

	"belay/internal/forge"
	"belay/internal/forge/inert"
	"belay/internal/git"
	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
)

// Publisher works on the pull requests of one repository.
type Publisher struct {
	Repo      *git.Repo
	Store     *runstore.Store
	Inspector *inspect.Inspector
	Forge     forge.Options
}

// Request says where a branch is to go. Its zero value follows git's settings.
type Request struct {
	Remote string // to push to
	Base   string // the branch to merge into
	Draft  bool   // counts only for a new pull request
}

// Result is the public form of what was published.
type Result struct {
	Run string `json:"run"`
	run.Pushed
	*run.Published          // nil on an unknown forge
	Warnings       []string `json:"warnings,omitempty"`

	// These are set on an unknown forge, for a pull request that the user opens.
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
}

// Newest gives the newest run with a receipt on the branch of a run. With strict, the run that is named must have one too.
func (p *Publisher) Newest(named *run.Run, strict bool) (*run.Run, error) {
	if named.Branch == "" || named.Finalized != nil && !hasReceipt(named) {
		return nil, problem.New(problem.Usage, "run %s landed nothing, so there is nothing to push", named.ID).Then("belay runs")
	}
	runs, err := p.runsOn(named.Branch)
	if err != nil {
		return nil, err
	}
	newest := runs.latest()
	if newest != nil && (!strict || hasReceipt(named) || named.Cancelled != nil) {
		return newest, nil
	}
	s := named.Summary()
	if newest != nil {
		s.Next = append(s.Next, "belay pr "+newest.ID)
	}
	return nil, problem.New(problem.Usage, "run %s is %s, and only a finalized run can be pushed", named.ID, s.State).Then(s.Next...)
}

// Publish pushes an offer, and opens or updates its pull request. It is safe to repeat after any error.
func (p *Publisher) Publish(ctx context.Context, o *Offer, by string) (Result, error) {
	r := o.Run
	result := Result{Run: r.ID, Warnings: slices.Clone(o.warnings)}
	result.Pushed = run.Pushed{By: by, Remote: o.to.push.Name, Branch: r.Branch, Commit: r.Tip(), Receipt: true}
	if o.forced {
		result.Replaced = o.remoteTip
	}
	push := git.PushRequest{Remote: o.to.push, Branch: r.Branch, Commit: r.Tip(), Receipt: r.Finalized.Receipt, Lease: result.Replaced, ReceiptLease: o.superseded}
	err := p.Repo.Push(ctx, push)
	if errors.Is(err, git.ErrReceiptRefused) {
		cause, _ := problem.Parts(err)
		result.Receipt, push.Receipt = false, ""
		result.Warnings = append(result.Warnings, "The branch was pushed alone, because "+cause+". To hand the receipt over as a file: belay receipt "+r.ID+" -o receipt.json")
		err = p.Repo.Push(ctx, push)
	}
	if err != nil {
		return Result{}, err
	}
	if err := p.record(r, new(result.Pushed)); err != nil {
		return result, err
	}
	if o.to.client == nil {
		result.Title, result.Body = inert.Title(o.content.Title), inert.Markdown(o.content.Body)
		if o.content.Closes != nil {
			result.Body = o.content.Closes.ClosingLine(forge.Repo{}) + "\n\n" + result.Body
		}
		return result, nil
	}
	pr, created, err := o.to.client.Publish(ctx, o.content)
	if err != nil {
		return result, err
	}
	result.Published = &run.Published{Number: pr.Number, URL: pr.URL, Created: created}
	return result, p.record(r, result.Published)
}

// record appends to a run's journal. It reads the run anew, so that observers are not shown the
// events of others again.
func (p *Publisher) record(r *run.Run, bodies ...run.Body) error {
	l, err := p.Store.Replay(r.ID)
	if err != nil {
		return err
	}
	return l.DecideDurably(func(*run.Run) ([]run.Body, error) { return bodies, nil })
}
