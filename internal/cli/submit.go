package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) submitCommand() *cobra.Command {
	var d driving
	var step string
	cmd := &cobra.Command{Use: "submit [RUN]", Short: "Hand in your own edits, under --backend manual"}
	cmd.Flags().StringVar(&step, "step", "", "the `step`, if several wait")
	cmd.Flags().BoolVar(&d.Bounds.Merge, "merge", false, "fast-forward your branch at the end")
	return a.resuming(a.progressFlags(cmd), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Submit(ctx, name, step, d.order())
	})
}
