package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) diffCommand() *cobra.Command {
	var q inspect.DiffQuery
	var stat bool
	cmd := a.reading(&cobra.Command{
		Use:   "diff [RUN]",
		Short: "Show what a run or a step changed",
		Long: `Show the run's branch against its base or, before any gate, the latest snapshot.
Piped, it is a patch for git apply, byte for byte.`,
	}, func(ctx context.Context, e *engine.Engine, r *run.Run) error {
		change, err := e.Inspect().Change(ctx, r, q)
		if err != nil {
			return err
		}
		if !a.json && !a.terminal {
			return e.Inspect().Diff(ctx, change, stat, a.out)
		}
		var patch strings.Builder
		if err := e.Inspect().Diff(ctx, change, stat, &patch); err != nil {
			return err
		}
		return show(a, struct {
			inspect.Change
			Patch string `json:"patch"`
		}{change, patch.String()}, func() string {
			if patch.Len() == 0 {
				return fmt.Sprintln("No changes.")
			}
			return view.Patch(patch.String(), a.style)
		})
	})
	cmd.Flags().StringVar(&q.Step, "step", "", "only this `step`: its gate, or else its latest snapshot")
	cmd.Flags().BoolVar(&q.SetAside, "set-aside", false, "show what was set aside instead")
	cmd.Flags().BoolVar(&stat, "stat", false, "show a summary")
	return cmd
}
