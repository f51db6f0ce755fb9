package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) retryCommand() *cobra.Command {
	var d driving
	var what engine.Retry
	cmd := &cobra.Command{
		Use:   "retry [RUN]",
		Short: "Give a blocked step fresh repairs, or run an agent again",
		Long:  "Give blocked steps a fresh allowance of repairs, or run a workflow's failed agents again, and resume.",
	}
	cmd.Flags().StringVar(&what.Step, "step", "", "only this `step`")
	cmd.Flags().StringVar(&what.Agent, "agent", "", "only this `agent`, even if it finished")
	cmd.Flags().StringVar(&what.Note, "note", "", "`text` that tells the agent what to do differently")
	cmd.MarkFlagsMutuallyExclusive("step", "agent")
	return a.resuming(a.drivingFlags(cmd, &d), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Retry(ctx, name, what, d.order())
	})
}
