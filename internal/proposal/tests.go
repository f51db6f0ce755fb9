package proposal

import (
	"context"

	"belay/internal/run"
)

func (p *Proposer) fillTests(ctx context.Context, c *run.Contract, t Terms) error { return nil }
