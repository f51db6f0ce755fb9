package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) watchCommand() *cobra.Command {
	return a.onRun(a.jsonFlag(&cobra.Command{Use: "watch [RUN]", Short: "Follow a run in a live dashboard"}), a.watch)
}

func (a *app) watch(ctx context.Context, e *engine.Engine, name string) error {
	r, err := e.Load(ctx, name)
	if err != nil {
		return err
	}
	if err := e.Await(ctx, r, func(r *run.Run) bool { return !r.Live }); err != nil {
		return err
	}
	return a.showStatus(r)
}
