package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
)

func (a *app) workflowRunCommand() *cobra.Command {
	var req proposal.Request
	var d driving
	cmd := &cobra.Command{
		Use: "run NAME|FILE", Short: "Run a script", Args: cobra.ExactArgs(1),
		Example: `  belay workflow run bug-sweep
  belay workflow run fix-sweep --args '{"areas":["auth"]}' --scope auth --check "make test"
  belay workflow run bug-sweep --yes -o findings.sarif`,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, names []string) error {
			req.Workflow = names[0]
			if d.report.format != "" && d.report.file == "" {
				a.live.Out, a.live.Width = a.errOut, nil // standard output is the report alone
			}
			return a.start(ctx, e, req, &d)
		}),
	}
	argsFlag(cmd, &req.Args)
	scopeFlags(cmd, &req)
	reportFlags(cmd, &d.report)
	return a.drivingFlags(cmd, &d)
}
