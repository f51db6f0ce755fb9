package engine

import (
	"context"

	"belay/internal/consent"
	"belay/internal/pullrequest"
	"belay/internal/run"
	"belay/internal/text"
)

// PublishRequest says which branch to publish, and where.
type PublishRequest struct {
	Run string // any run of the branch, or "" for the latest run
	pullrequest.Request
}

// command is what to type to make the request again.
func (req PublishRequest) command(id string) string {
	command := "belay pr " + id + text.Flag("--remote", req.Remote) + text.Flag("--base", req.Base)
	if req.Draft {
		command += " --draft"
	}
	return command
}

func (e *Engine) publisher() *pullrequest.Publisher {
	return &pullrequest.Publisher{Repo: e.Repo, Store: e.store, Inspector: e.Inspect()}
}

// newestResult is the newest run with a receipt on the branch of a run. With strict, it
// refuses a name whose own run is unfinished.
func (e *Engine) newestResult(ctx context.Context, name string, strict bool) (*run.Run, error) {
	named, err := e.store.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	return e.publisher().Newest(named, strict)
}

// PublishPR asks a person, pushes the newest finalized result on a run's branch with its receipt,
// and opens or updates the pull request. On an unknown forge the result has the text for one.
func (e *Engine) PublishPR(ctx context.Context, req PublishRequest) (pullrequest.Result, error) {
	defer e.feed.flush()
	p := e.publisher()
	r, err := e.newestResult(ctx, req.Run, true)
	if err != nil {
		return pullrequest.Result{}, err
	}
	unlock, err := p.Lock(ctx, r)
	if err != nil {
		return pullrequest.Result{}, err
	}
	defer unlock()
	offer, err := p.Prepare(ctx, r, req.Request)
	if err != nil {
		return pullrequest.Result{}, err
	}
	by, err := e.consent(ctx, consent.Person, consent.Question{
		Text: offer.Question(), Details: offer.Details(), Command: req.command(r.ID), NoFlag: offer.PushByHand(),
	})
	if err != nil {
		return pullrequest.Result{}, err
	}
	return p.Publish(ctx, offer, by)
}
