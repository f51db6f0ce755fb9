package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
)

func (a *app) workflowPreviewCommand() *cobra.Command {
	var req proposal.Request
	cmd := a.jsonFlag(&cobra.Command{
		Use: "preview NAME|FILE", Short: "Show what running a script would need, with no model call", Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, names []string) error {
			req.Workflow = names[0]
			r, err := e.Preview(ctx, req)
			if err != nil {
				return err
			}
			return a.showPlan(r)
		}),
	})
	argsFlag(cmd, &req.Args)
	scopeFlags(cmd, &req)
	termFlags(cmd, &req.Terms)
	return cmd
}
