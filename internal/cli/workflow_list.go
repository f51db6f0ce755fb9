package cli

import (
	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/workflow"
)

func (a *app) workflowListCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use: "list", Short: "List the built-in workflows, and this project's", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entries, err := workflow.List(engine.Root(cmd.Context(), "."))
			if err != nil {
				return err
			}
			return show(a, entries, func() string {
				var rows [][]string
				for _, e := range entries {
					origin := "project"
					if e.Origin == workflow.BuiltIn {
						origin = e.Origin
					}
					rows = append(rows, []string{e.Name, origin, e.Description + e.Fault})
				}
				return columns(rows)
			})
		},
	})
}
