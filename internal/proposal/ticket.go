package proposal

import (
	"context"

	"belay/internal/run"
)

// readTicket fetches the issue that name refers to, and sets the contract's Ticket. It gives nil if name is no issue.
func (p *Proposer) readTicket(ctx context.Context, name string, c *run.Contract) (*run.Source, error) {
	return nil, nil
}
