package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) resumeCommand() *cobra.Command {
	var d driving
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a run from where it stopped",
		Long: `Carry a run on after approval, a pause, a stop or a crash. Nothing finished is repeated.
A flag that changes the budget, models, backend or ports is a revision, and needs approval.`,
	}
	return a.resuming(a.drivingFlags(cmd, &d), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Resume(ctx, name, d.order())
	})
}
