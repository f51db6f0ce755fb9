package engine

import (
	"context"

	"belay/internal/proposal"
	"belay/internal/run"
)

// SetupFor gives the setup commands, downloads and local dependencies of a commit.
func (e *Engine) SetupFor(ctx context.Context, commit string, req proposal.SetupRequest) (proposal.Setup, error) {
	s, err := e.survey(ctx, commit)
	if err != nil {
		return proposal.Setup{}, err
	}
	return proposal.FindSetup(s.files, e.Repo.Root, req), nil
}

// fillSetup gives a contract the setup that its scopes and checks call for. own
// is the user's setup, or nil. A prewalk in place uses the checkout as it is set up.
func (e *Engine) fillSetup(ctx context.Context, c *run.Contract, own []string) error {
	if c.InPlace {
		own = []string{}
	}
	setup, err := e.SetupFor(ctx, c.Base, proposal.SetupRequestFor(*c, own))
	if err != nil {
		return err
	}
	c.Setup, c.Downloads, c.Dependencies = setup.Commands, setup.Downloads, setup.Dependencies
	return nil
}
