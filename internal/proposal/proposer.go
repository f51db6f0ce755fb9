// Package proposal turns a request into a contract that a person can approve, and revises contracts.
package proposal

import (
	"context"

	"belay/internal/backends"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/config"
	"belay/internal/git"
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
