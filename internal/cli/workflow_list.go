package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/text"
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
				var out strings.Builder
				table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
				for _, e := range entries {
					origin := "project"
					if e.Origin == workflow.BuiltIn {
						origin = e.Origin
					}
					fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(e.Name), origin, text.Line(e.Description+e.Fault))
				}
				table.Flush()
				return out.String()
			})
		},
	})
}
