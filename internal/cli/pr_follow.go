package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/pullrequest"
	"belay/internal/text"
)

// minInterval keeps a slip such as 30ms from flooding a forge.
const minInterval = 200 * time.Millisecond

// followFlags are those of belay pr that are about following.
type followFlags struct {
	follow, stop, detach bool
	limits               pullrequest.Limits
	interval             time.Duration
}

func (ff *followFlags) add(cmd *cobra.Command) {
	f, l := cmd.Flags(), &ff.limits
	duration := func(least time.Duration, into *time.Duration) func(string) error {
		return func(s string) (err error) {
			if *into, err = time.ParseDuration(strings.ToLower(s)); err != nil || *into < least {
				return fmt.Errorf("give a time such as 90s, 45m or 2h, at least %s", least)
			}
			return nil
		}
	}
	f.BoolVar(&ff.follow, "follow", false, "answer failed jobs, comments and conflicts until it is green, merged or closed")
	f.Func("rounds", fmt.Sprintf("at most `N` amendments and rebases (default %d)", pullrequest.DefaultRounds), atLeast(1, func(n int) { l.Rounds = n }))
	f.Func("max-ops", "at most `N` turns in each round", atLeast(1, func(n int) { l.Ops = n }))
	f.Func("max-repairs", "at most `N` repairs in each round", atLeast(0, func(n int) { l.Repairs = &n }))
	f.Func("max-tokens", "at most `N` tokens in each round, as in 500k or 2m", func(s string) (err error) { l.Tokens, err = parseTokens(s); return err })
	f.Func("max-time", "at most this much active `time` in each round", duration(time.Second, &l.Time))
	f.BoolVar(&l.UntilMerged, "until-merged", false, "go on following when it is green")
	f.Func("interval", "the `time` between looks at the forge (default 30s)", duration(minInterval, &ff.interval))
	f.BoolVar(&ff.detach, "detach", false, "follow in the background")
	f.BoolVar(&ff.stop, "stop", false, "stop following, and withdraw the approval of its rounds")
	for _, name := range []string{"follow", "draft", "base", "remote"} {
		cmd.MarkFlagsMutuallyExclusive("stop", name)
	}
}

func (ff *followFlags) vet(cmd *cobra.Command) error {
	for _, name := range []string{"rounds", "max-ops", "max-repairs", "max-tokens", "max-time", "until-merged", "interval", "detach"} {
		if cmd.Flags().Changed(name) && !ff.follow {
			return problem.New(problem.Usage, "--%s needs --follow", name).Then("belay pr --help")
		}
	}
	return nil
}

func (ff *followFlags) request(publish engine.PublishRequest) engine.FollowRequest {
	return engine.FollowRequest{PublishRequest: publish, Limits: ff.limits, Interval: ff.interval, Detach: ff.detach}
}

func (a *app) followPR(ctx context.Context, e *engine.Engine, req engine.FollowRequest) error {
	a.narrate(e)
	req.Notify = a.notify
	result, err := e.FollowPR(ctx, req)
	return a.showFollowing(result, a.withDetails(err))
}

func (a *app) detachedFollowCommand() *cobra.Command {
	return a.onRun(&cobra.Command{Use: engine.FollowCommand + " RUN", Hidden: true}, func(ctx context.Context, e *engine.Engine, name string) error {
		a.narrate(e)
		return a.showFollowing(e.TakeOverPR(ctx, name, a.notify))
	})
}

// notify prints a follower's news. It is not on standard output, which may be JSON.
func (a *app) notify(message string) {
	if !a.live.Quiet {
		fmt.Fprintln(a.errOut, text.Line(message))
	}
}

// followingJSON is the last line of pr --follow --json.
type followingJSON struct {
	Kind string `json:"kind"`
	pullrequest.Following
}

// showFollowing reports how following ended, and passes its error on.
func (a *app) showFollowing(f pullrequest.Following, err error) error {
	a.live.Close()
	if a.json && f.Run != "" {
		return errors.Join(err, json.NewEncoder(a.out).Encode(followingJSON{Kind: "following", Following: f}))
	}
	if err != nil {
		return err
	}
	if f.Log != "" {
		_, err = fmt.Fprintf(a.out, "Belay follows the pull request in the background.\nNext: tail -f %s\n  or: belay pr %s --stop\n", text.ShellWord(f.Log), f.Run)
		return err
	}
	state := map[pullrequest.Outcome]string{
		pullrequest.Green: "is green", pullrequest.NoCI: "needs nothing more, but no CI has reported on it", pullrequest.Merged: "was merged", pullrequest.Closed: "was closed",
	}
	_, err = fmt.Fprintf(a.out, "%s %s, after %s.\n", text.Line(f.URL), state[f.Outcome], text.Count(f.Rounds, "round"))
	return err
}

func (a *app) stopFollowing(ctx context.Context, e *engine.Engine, name string) (err error) {
	var answer struct {
		Stopped bool `json:"stopped"`
	}
	if answer.Stopped, err = e.StopFollowingPR(ctx, name); err != nil {
		return err
	}
	return show(a, answer, func() string {
		if answer.Stopped {
			return "Belay no longer follows the pull request.\n"
		}
		return "Belay was not following this branch.\n"
	})
}
