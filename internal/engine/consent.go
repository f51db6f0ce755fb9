package engine

import (
	"context"
	"slices"
	"strings"

	"belay/internal/consent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/suggest"
)

// Policy is the repository's.
func (e *Engine) Policy() (consent.Policy, error) {
	j, err := e.store.Reader()
	if err != nil {
		return consent.Safe, err
	}
	name, err := j.Policy()
	if !slices.Contains(consent.Policies(), name) {
		return consent.Safe, err
	}
	return consent.Policy(name), err
}

// SetPolicy changes the repository's policy. Loosening it needs a person.
func (e *Engine) SetPolicy(ctx context.Context, name string) error {
	name = strings.ToLower(name)
	if !slices.Contains(consent.Policies(), name) {
		return problem.New(problem.Usage, "there is no policy %q%s", name, suggest.Hint(name, consent.Policies()))
	}
	if have, err := e.Policy(); err != nil || !have.Allows(consent.Policy(name)) {
		q := consent.Question{Text: "Set this repository's policy to " + name + "?", Command: "belay policy set " + name}
		if _, err := e.consent(ctx, consent.Person, q); err != nil {
			return err
		}
	}
	j, err := e.store.Writer()
	if err != nil {
		return err
	}
	return j.SetPolicy(name)
}

// consentSource is where this caller's consent comes from. A question waits until earlier updates have been shown.
func (e *Engine) consentSource() consent.Source {
	source := consent.Source{Yes: e.Yes, Policy: e.Policy}
	if e.Ask != nil {
		source.Ask = func(ctx context.Context, q consent.Question) (string, error) {
			e.feed.flush()
			return e.Ask(ctx, q)
		}
	}
	return source
}

// consent gets the user's agreement to something that a policy of need or above allows, and says how it was given.
func (e *Engine) consent(ctx context.Context, need consent.Policy, q consent.Question) (by string, err error) {
	grant, err := e.consentSource().Get(ctx, need, q)
	return grant.By, err
}

// Approve records approval of a run's plan, and does no work.
func (e *Engine) Approve(ctx context.Context, name string) (*run.Run, error) {
	l, err := e.store.OpenUnfinished(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.Run().Contract.Unplanned() {
		return nil, problem.New(problem.Usage, "run %s has no plan to approve yet", l.ID).Then("belay plan rebuild " + l.ID)
	}
	if !l.Run().Approved() {
		_, err = e.approve(ctx, l, "belay approve "+l.ID)
	}
	return l.Run(), err
}

// approve asks for approval of exactly the contract that is shown.
func (e *Engine) approve(ctx context.Context, l *runstore.Ledger, command string) (by string, err error) {
	digest := l.Run().Digest
	q := consent.Question{Text: "Approve this plan?", Plan: l.Run(), Command: command}
	if by, err = e.consent(ctx, consent.ToApprove(l.Run()), q); err != nil {
		return "", err
	}
	return by, l.Decide(func(r *run.Run) ([]run.Body, error) {
		if r.Digest != digest {
			return nil, problem.New(problem.Paused, "the plan changed while you were looking at it").Then(command)
		}
		return []run.Body{&run.Approved{Digest: digest, By: by}}, r.RequireOpen()
	})
}
