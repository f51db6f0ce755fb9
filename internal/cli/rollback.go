package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) rollbackCommand() *cobra.Command {
	var step, note string
	cmd := &cobra.Command{
		Use:   "rollback [RUN] --step ID",
		Short: "Undo a step, and those that need it",
		Long:  "Undo a step, and those that need it. The other gates land again through their checks, and what was undone is kept under a ref.",
	}
	cmd.Flags().StringVar(&step, "step", "", "the `step` to undo")
	cmd.Flags().StringVar(&note, "note", "", "`text` for the step's next worker")
	_ = cmd.MarkFlagRequired("step") // the flag exists
	return a.resuming(a.progressFlags(cmd), &driving{}, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Rollback(ctx, name, step, note, false)
	})
}
