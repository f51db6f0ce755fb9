package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/text"
)

func (a *app) workflowSaveCommand() *cobra.Command {
	var as string
	cmd := a.onRun(a.jsonFlag(a.yesFlag(&cobra.Command{Use: "save [RUN] --name NAME", Short: "Keep a run's script as a project workflow and a Codex skill"})),
		func(ctx context.Context, e *engine.Engine, name string) error {
			paths, err := e.SaveWorkflow(ctx, name, as)
			if err != nil {
				return err
			}
			return show(a, paths, func() string { return "Saved " + text.List(paths, len(paths)) + ".\n" })
		})
	cmd.Flags().StringVar(&as, "name", "", "the workflow's `name`")
	_ = cmd.MarkFlagRequired("name") // the flag exists
	return cmd
}
