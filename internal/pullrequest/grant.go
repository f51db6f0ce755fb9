package pullrequest

import (
	"cmp"
	"context"
	"time"

	"belay/internal/forge"
	"belay/internal/problem"
	"belay/internal/run"
)

// Standing is a grant that is in force.
type Standing struct {
	Grant   run.FollowGranted
	Rounds  int                  // those that are used
	HandOff *run.FollowHandedOff // set until a detached process takes it up
}

// Standing gives the grant that lets following go on as it is asked for. It is nil if a person must approve anew.
func (p *Publisher) Standing(ctx context.Context, r *run.Run, req Request, limits Limits) (*Standing, error) {
	runs, err := p.runsOn(r.Branch)
	if err != nil {
		return nil, err
	}
	now := runs.progress()
	if !now.covers(runs) || !limits.agreeWith(now.grant.Terms) || req.Base != "" || cmp.Or(req.Remote, now.grant.Remote) != now.grant.Remote {
		return nil, nil
	}
	// A remote that is gone is reported when a new offer is prepared.
	if remote, _ := p.Repo.Remote(ctx, now.grant.Remote); remote.PushURL != now.grant.PushURL {
		return nil, nil
	}
	return &Standing{Grant: *now.grant, Rounds: now.rounds, HandOff: now.handOff}, nil
}

// RequireForge refuses an offer that would have no pull request to follow.
func (o *Offer) RequireForge() error {
	if o.to.client != nil {
		return nil
	}
	return problem.New(problem.Usage, "%w at %s: belay can follow pull requests on GitHub, GitLab, Gitea and Forgejo", forge.ErrUnknownForge, o.to.push.PushURL).
		Then("belay pr " + o.Run.ID)
}

// Grant journals a person's approval of following the pull request that an offer became.
func (p *Publisher) Grant(o *Offer, number int, terms run.FollowTerms, by string) error {
	return p.record(o.Run, &run.FollowGranted{By: by, Remote: o.to.push.Name, PushURL: o.to.push.PushURL, Number: number, Terms: terms})
}

// HandOff permits one detached process to follow.
func (p *Publisher) HandOff(r *run.Run, by string, interval time.Duration) error {
	return p.record(r, &run.FollowHandedOff{By: by, IntervalMillis: interval.Milliseconds()})
}

// TakenUp tells whether a process has started to follow since the last hand-off in a run's journal.
// It fills in the pull request's number, and its URL if the run has that.
func TakenUp(r *run.Run, result *Following) (started bool) {
	for _, e := range r.Events {
		switch b := e.Body.(type) {
		case *run.Published:
			result.Number, result.URL = b.Number, b.URL
		case *run.FollowHandedOff:
			started = false
		case *run.FollowStarted:
			started = true
		}
	}
	return started
}
