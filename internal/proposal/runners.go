package proposal

import (
	"cmp"
	"context"

	"belay/internal/problem"
	"belay/internal/remote"
	"belay/internal/run"
)

// fillRunners keeps --runners once it is given, either way. Until then the settings decide.
func (p *Proposer) fillRunners(_ context.Context, c *run.Contract, t Terms) error {
	if t.occasion == replanning {
		return nil // A driver may be at work, and its runners stay as they are.
	}
	s, given := p.Settings.Runners.WithDefaults(), cmp.Or(t.Runners, c.Runners.Given)
	c.Runners = run.RunnerTerms{Given: given}
	if !*cmp.Or(given, &s.Enabled) || c.ReadOnly() || c.InPlace {
		return nil
	}
	if err := s.RequireAddresses(); err != nil {
		return err
	}
	if len(s.Keys) == 0 {
		return problem.New(problem.Usage, "no runner is trusted, as runners.keys is empty; belay-runner key prints a runner's key").
			Then("belay config set runners.keys KEY...")
	}
	if _, err := remote.FindProgram(); err != nil {
		return problem.New(problem.Broken, "%w", err)
	}
	c.Runners = run.RunnerTerms{Given: given, Server: s.Server, Namespace: s.Namespace, Queue: s.Queue, Remote: s.Remote, Keys: s.Keys}
	return nil
}
