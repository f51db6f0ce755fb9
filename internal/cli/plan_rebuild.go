package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) replanCommand(name, short string) *cobra.Command {
	var note string
	cmd := a.planningFlags(&cobra.Command{Use: name + " [RUN]", Short: short, Long: short + ". Earned gates stay, and the new plan needs approval."})
	cmd.Flags().StringVar(&note, "note", "", "`text` for the planner")
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		return a.planning(e, func() (*run.Run, error) { return e.Replan(ctx, name, note, false) })
	})
}
