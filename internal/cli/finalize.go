package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) finalizeCommand() *cobra.Command {
	var d driving
	var partial bool
	cmd := a.progressFlags(&cobra.Command{Use: "finalize [RUN]", Short: "Sign the receipt, and hand the branch over"})
	cmd.Flags().BoolVar(&d.Bounds.Merge, "merge", false, "fast-forward your branch; if it has moved, check the change on it first")
	cmd.Flags().BoolVar(&partial, "partial", false, "finalize a workflow's gates though some of its calls failed")
	return a.resuming(cmd, &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Finalize(ctx, name, engine.Finalizing{Merge: d.Bounds.Merge, Partial: partial})
	})
}
