package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) runsCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use: "runs", Short: "List this repository's runs, newest first", Args: cobra.NoArgs,
		RunE: a.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
			runs, err := e.Runs()
			if runs == nil {
				return err
			}
			return errors.Join(err, show(a, runs, func() string {
				if len(runs) == 0 {
					return "No runs here yet.\n"
				}
				return view.Runs(runs)
			}))
		}),
	})
}
