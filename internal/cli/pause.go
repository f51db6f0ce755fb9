package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.recording(&cobra.Command{Use: "pause [RUN]", Short: "Pause at the next safe point", Long: "Let turns and checks under way finish, and start nothing more."},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			r, err := e.Pause(ctx, name)
			if err == nil && r.Live && !a.json {
				fmt.Fprintln(a.out, "It will pause once the turns and checks under way have finished.")
			}
			return r, err
		})
}
