package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) runsCommand() *cobra.Command {
	var all bool
	cmd := a.jsonFlag(&cobra.Command{
		Use: "runs", Short: "List this repository's runs, newest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if all {
				return a.withEngineAnywhere(a.listAllRuns)(cmd, args)
			}
			return a.withEngine(a.listRuns)(cmd, args)
		},
	})
	cmd.Flags().BoolVar(&all, "all", false, "list the runs of every repository, with those that need someone first")
	return cmd
}

func (a *app) listRuns(_ context.Context, e *engine.Engine, _ []string) error {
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
}

func (a *app) listAllRuns(ctx context.Context, e *engine.Engine, _ []string) error {
	runs, err := e.AllRuns(ctx)
	return errors.Join(err, show(a, runs, func() string {
		if len(runs) == 0 {
			return "No runs yet.\n"
		}
		home, _ := os.UserHomeDir() // With none, paths are shown whole.
		return view.AllRuns(runs, home)
	}))
}
