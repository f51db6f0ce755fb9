package proposal

import (
	"context"

	"belay/internal/run"
)

func (p *Proposer) fillCommits(ctx context.Context, c *run.Contract, t Terms) error { return nil }
