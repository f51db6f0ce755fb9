package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) stopCommand() *cobra.Command {
	var agent string
	cmd := a.recording(&cobra.Command{Use: "stop [RUN]", Short: "Stop now, keeping all work so far"},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			return e.Stop(ctx, name, agent)
		})
	cmd.Flags().StringVar(&agent, "agent", "", "stop only this `agent`")
	return cmd
}
