package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.recording(&cobra.Command{Use: "cancel [RUN]", Short: "End a run for good", Long: "End a run for good. Its branch and all saved work stay."},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) { return e.Cancel(ctx, name) })
}
