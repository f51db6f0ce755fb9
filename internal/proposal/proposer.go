// Package proposal turns a request into a contract that a person can approve, and revises contracts.
package proposal

import (
	"context"

	"belay/internal/backends"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// Proposer makes and revises the contracts of one repository. Outside a repository
// it has only Settings and Backends, which is enough for Models.
type Proposer struct {
	Repo     *git.Repo
	Settings *config.Settings
	Backends *backends.Registry
	Commits  *commitinfo.Cache
	Pool     *workspace.Pool
	Rooms    *cleanroom.Host
	Secrets  *secrets.Finder
}

func (p *Proposer) probe(ctx context.Context, settings config.Sandbox) (sandbox.Report, error) {
	_, report, err := p.Rooms.Confiner(ctx, settings)
	return report, err
}

// fillTerms brings the parts of a contract that come from settings up to date. Its base and backends are known by then.
func (p *Proposer) fillTerms(ctx context.Context, c *run.Contract, t Terms) error {
	if err := p.fillRepositoryTerms(ctx, c, t); err != nil {
		return err
	}
	return p.fillAgents(ctx, c, t)
}

// fillRepositoryTerms is the part of fillTerms that needs the base and the sandbox's report, but no backend.
func (p *Proposer) fillRepositoryTerms(ctx context.Context, c *run.Contract, t Terms) error {
	for _, fill := range []func(context.Context, *run.Contract, Terms) error{p.fillRules, p.fillTests, p.fillCommits, p.fillRunners} {
		if err := fill(ctx, c, t); err != nil {
			return err
		}
	}
	return nil
}
