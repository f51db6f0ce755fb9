package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/workflow"
)

func (a *app) workflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflow", Short: "Run scripts that direct many agents", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.workflowListCommand(), a.workflowValidateCommand(), a.workflowPreviewCommand(), a.workflowRunCommand(),
		a.workflowReportCommand(), a.workflowSaveCommand(),
		&cobra.Command{
			Use: "types", Short: "Print the script API as a .d.ts file, for editors", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { _, err := fmt.Fprint(a.out, workflow.Types); return err },
		},
	)
	return cmd
}

func argsFlag(cmd *cobra.Command, args *json.RawMessage) {
	cmd.Flags().Func("args", "the script's arguments, as `JSON`", func(s string) error {
		*args = json.RawMessage(s)
		if !json.Valid(*args) {
			return errors.New(`that is not JSON; write it as in '{"areas": ["auth"]}'`)
		}
		return nil
	})
}
