package doctor

import (
	"context"
	"fmt"

	"belay/internal/cleanroom"
	"belay/internal/remote"
	"belay/internal/text"
)

// runnerChecks follows the path of a job: the git remote, the server, and each runner. Without settings for runners it reaches nothing.
func (d *Doctor) runnerChecks(ctx context.Context) []Check {
	s := d.Settings.Runners.WithDefaults()
	if !s.Enabled && s.Server == "" && s.Remote == "" {
		return nil
	}
	if err := s.RequireAddresses(); err != nil {
		return []Check{failed("runners", err)}
	}
	if d.Repo == nil {
		return []Check{skipped("runners", "they are checked from a repository")}
	}
	greeting, err := remote.NewGreeting(ctx, d.Repo, s)
	if err != nil {
		return []Check{failed("runners", err, "git ls-remote "+text.ShellWord(s.Remote))}
	}
	defer greeting.Close()
	answers, err := greeting.Send(ctx)
	switch {
	case err != nil:
		return []Check{failed("runners", err, "belay config get runners.server")}
	case len(answers) == 0:
		return []Check{failed("runners", fmt.Errorf("no runner serves the queue %s at %s", s.Queue, s.Server), remote.Program+" serve")}
	}
	found := []Check{passed("runners", "%s on the queue %s at %s, through %s", text.Count(len(answers), "runner"), s.Queue, s.Server, s.Remote)}
	for _, a := range answers {
		switch {
		case a.Problem != nil:
			found = append(found, failed("runner", fmt.Errorf("%s: %w", a.Runner, a.Problem)))
		case !a.Trusted:
			found = append(found, failed("runner", fmt.Errorf("%s has the key %s, which runners.keys does not list", a.Runner, a.Runner.Key),
				"compare it with what "+remote.Program+" key prints there, and add it: belay config set runners.keys KEY..."))
		default:
			found = append(found, passed("runner", "%s is trusted", a.Runner))
		}
	}
	return append(found, d.localCheck(ctx)...)
}

// localCheck warns if this project's checks would not be sent to runners.
func (d *Doctor) localCheck(ctx context.Context) []Check {
	c, checks, err := d.headContract(ctx, Query{})
	if err != nil {
		return nil // Other checks report a repository that cannot start a run.
	}
	if why, _ := remote.WhyLocal(ctx, d.Repo, cleanroom.TermsOf(c), checks); why != "" {
		return []Check{passed("runners", "this project's checks stay on this machine, as %s", why).warns()}
	}
	return nil
}
