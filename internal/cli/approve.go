package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) approveCommand() *cobra.Command {
	var step, note string
	cmd := a.recording(&cobra.Command{
		Use:   "approve [RUN]",
		Short: "Approve a plan, or with --step a human gate",
		Long:  "Record your approval. It does no work: belay resume does.",
	}, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		if step != "" {
			return e.Answer(ctx, name, step, true, note)
		}
		return e.Approve(ctx, name)
	})
	cmd.Flags().StringVar(&step, "step", "", "the `step` that waits for a person")
	cmd.Flags().StringVar(&note, "note", "", "`text` for the receipt")
	return cmd
}
