package proposal

import (
	"context"

	"belay/internal/run"
)

// fillTests keeps --known-failures once it is given, so that a later command need not repeat it.
func (p *Proposer) fillTests(_ context.Context, c *run.Contract, t Terms) error {
	c.Tests.KnownFailures = c.Tests.KnownFailures || t.KnownFailures
	return nil
}
