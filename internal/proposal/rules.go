package proposal

import (
	"context"

	"belay/internal/run"
)

func (p *Proposer) fillRules(ctx context.Context, c *run.Contract, t Terms) error { return nil }
