package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/consent"
	"belay/internal/ctxutil"
	"belay/internal/forge"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/pullrequest"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// FollowCommand is the hidden command by which belay starts a detached follower. It calls TakeOverPR.
const FollowCommand = "follow-detached"

const (
	defaultInterval = 30 * time.Second
	// rateLimitPatience outlasts a forge's primary rate limit, which is by the hour.
	rateLimitPatience = 65 * time.Minute
)

// FollowRequest says which pull request to follow, and within what limits.
type FollowRequest struct {
	PublishRequest
	Limits   pullrequest.Limits
	Interval time.Duration // between looks at the forge
	Detach   bool          // return once another process follows

	// Notify, if set, is told why belay waits, and what it leaves to the user. Otherwise that is an Update's Activity.
	Notify func(message string)
}

func (req FollowRequest) command(id string) string {
	l, command := req.Limits, req.PublishRequest.command(id)+" --follow"
	add := func(given bool, flag string) {
		if given {
			command += " " + flag
		}
	}
	add(l.Rounds > 0, "--rounds "+strconv.Itoa(l.Rounds))
	add(l.Ops > 0, "--max-ops "+strconv.Itoa(l.Ops))
	if l.Repairs != nil {
		add(true, "--max-repairs "+strconv.Itoa(*l.Repairs))
	}
	add(l.Tokens > 0, "--max-tokens "+strconv.FormatInt(l.Tokens, 10))
	add(l.Time > 0, "--max-time "+l.Time.String())
	add(l.UntilMerged, "--until-merged")
	add(req.Detach, "--detach")
	return command
}

// FollowPR publishes a branch, and then answers failed jobs, comments and conflicts until its pull
// request is green, merged or closed. A person approves the rounds once. Called again after a kill
// or an error, it goes on under that approval.
func (e *Engine) FollowPR(ctx context.Context, req FollowRequest) (pullrequest.Following, error) {
	defer e.feed.flush()
	f := e.follower(cmp.Or(req.Interval, defaultInterval), req.Notify)
	r, err := e.newestResult(ctx, req.Run, false)
	if err != nil {
		return pullrequest.Following{}, err
	}
	unlock, err := f.Publisher.Lock(ctx, r)
	if err != nil {
		return pullrequest.Following{}, err
	}
	defer unlock()
	by, err := e.approveFollowing(ctx, f, r, req)
	if err != nil {
		return pullrequest.Following{}, err
	}
	if !req.Detach {
		return f.Follow(ctx, r, by)
	}
	if err := f.Publisher.HandOff(r, by, f.Interval); err != nil {
		return pullrequest.Following{}, err
	}
	unlock()
	return e.detachFollower(ctx, r)
}

func (e *Engine) follower(interval time.Duration, notify func(string)) *pullrequest.Follower {
	f := &pullrequest.Follower{Publisher: e.publisher(), Worker: roundWorker{e}, Interval: interval}
	f.Notify = func(message string) {
		if notify == nil {
			e.feed.activity("", agent.Activity{Kind: agent.Notice, Text: message})
			return
		}
		e.feed.flush()
		notify(message)
	}
	f.Publisher.Forge = forge.Options{MaxWait: rateLimitPatience, Wait: func(ctx context.Context, delay time.Duration, reason string) error {
		if reason != "" {
			f.Notify("waiting " + text.Duration(delay) + ": " + reason)
		}
		return ctxutil.Sleep(ctx, delay)
	}}
	return f
}

// approveFollowing leaves a grant in force, and says how the user agreed to this command.
func (e *Engine) approveFollowing(ctx context.Context, f *pullrequest.Follower, r *run.Run, req FollowRequest) (by string, err error) {
	p, q := f.Publisher, consent.Question{Command: req.command(r.ID)}
	standing, err := p.Standing(ctx, r, req.Request, req.Limits)
	if err != nil {
		return "", err
	}
	if standing != nil {
		grant := standing.Grant
		q.Text = fmt.Sprintf("Go on following pull request %d, with %d of %s used?", grant.Number, standing.Rounds, text.Count(grant.Terms.Rounds, "round"))
		return e.consent(ctx, consent.Trusted, q)
	}
	offer, err := p.Prepare(ctx, r, req.Request)
	if err != nil {
		return "", err
	}
	if err := offer.RequireForge(); err != nil {
		return "", err
	}
	terms := req.Limits.Terms(r)
	q.Text, q.Details = strings.TrimSuffix(offer.Question(), "?")+", and follow it?", append(offer.Details(), pullrequest.Describe(terms)...)
	q.NoFlag = offer.PushByHand()
	if by, err = e.consent(ctx, consent.Person, q); err != nil {
		return "", err
	}
	published, err := p.Publish(ctx, offer, by)
	if err != nil {
		return "", err
	}
	for _, warning := range published.Warnings {
		f.Notify(warning)
	}
	return by, p.Grant(offer, published.Number, terms, by)
}

// detachFollower starts a process that outlives this one, and waits until it has taken up the hand-off.
func (e *Engine) detachFollower(ctx context.Context, r *run.Run) (pullrequest.Following, error) {
	result := pullrequest.Following{Run: r.ID, Branch: r.Branch, Commit: r.Tip(), Log: e.publisher().LogFile(r.Branch)}
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	log, err := os.OpenFile(result.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return result, err
	}
	defer log.Close()
	exited, err := proc.Detach(proc.Cmd{Args: []string{self, FollowCommand, r.ID}, Dir: e.Repo.Root, Stdout: log, Stderr: log})
	if err != nil {
		return result, err
	}
	for gone := false; ; {
		if err := e.Refresh(r); err != nil {
			return result, err
		}
		if pullrequest.TakenUp(r, &result) {
			return result, nil
		}
		if gone {
			said, _ := os.ReadFile(result.Log) // it may have died without a word
			return result, problem.New(problem.Broken, "the detached process did not start: %s", strings.TrimSpace(string(said))).Then("belay pr " + r.ID + " --follow")
		}
		select {
		case <-exited:
			gone = true // look once more, at all that it wrote
		case <-ctx.Done():
			return result, context.Cause(ctx)
		case <-time.After(runstore.PollEvery):
		}
	}
}

// TakeOverPR follows a pull request under the hand-off that a detaching command journaled.
func (e *Engine) TakeOverPR(ctx context.Context, name string, notify func(message string)) (pullrequest.Following, error) {
	defer e.feed.flush()
	p := e.publisher()
	r, err := e.newestResult(ctx, name, false)
	if err != nil {
		return pullrequest.Following{}, err
	}
	unlock, err := p.Lock(ctx, r)
	if err != nil {
		return pullrequest.Following{}, err
	}
	defer unlock()
	standing, err := p.Standing(ctx, r, pullrequest.Request{}, pullrequest.Limits{})
	if err != nil {
		return pullrequest.Following{}, err
	}
	if standing == nil || standing.HandOff == nil {
		return pullrequest.Following{}, problem.New(problem.Usage, "nothing has asked for %s to be followed", r.Branch).Then("belay pr " + r.ID + " --follow --detach")
	}
	return e.follower(time.Duration(standing.HandOff.IntervalMillis)*time.Millisecond, notify).Follow(ctx, r, standing.HandOff.By)
}

// StopFollowingPR interrupts the follower of a run's branch, and withdraws the approval of its
// rounds. It reports whether there was one. Stopping is always safe, so it asks nothing.
func (e *Engine) StopFollowingPR(ctx context.Context, name string) (bool, error) {
	defer e.feed.flush()
	r, err := e.newestResult(ctx, name, false)
	if err != nil {
		return false, err
	}
	return e.publisher().Stop(ctx, r)
}
