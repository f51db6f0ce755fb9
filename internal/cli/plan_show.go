package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) planShowCommand() *cobra.Command {
	var asFile bool
	cmd := a.reading(&cobra.Command{Use: "show [RUN]", Short: "Show all that approval binds"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error {
			if asFile {
				_, err := a.out.Write(r.Plan().YAML())
				return err
			}
			return a.showPlan(r)
		})
	cmd.Flags().BoolVar(&asFile, "yaml", false, "print the plan as a plan file")
	return cmd
}

func (a *app) showPlan(r *run.Run) error {
	return show(a, view.Contract(r), func() string { return view.Plan(r, a.style) })
}
