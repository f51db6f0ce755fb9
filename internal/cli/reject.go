package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) rejectCommand() *cobra.Command {
	var step, note string
	cmd := a.recording(&cobra.Command{Use: "reject [RUN]", Short: "Send a waiting step back for repair, or turn down a plan or revision"},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			return e.Answer(ctx, name, step, false, note)
		})
	cmd.Flags().StringVar(&step, "step", "", "the `step`, if several wait")
	cmd.Flags().StringVar(&note, "note", "", "`text` that tells the worker what to change")
	return cmd
}
