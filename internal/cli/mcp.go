package cli

import (
	"os"

	"github.com/spf13/cobra"

	"belay/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve belay's tools to an MCP client, on standard input and output",
		Long: `Serve belay's tools over the Model Context Protocol. A client starts this; for
Codex, belay plugin install sets that up.

Approval comes only from you: by the client's own dialog, or by a command that you type.`,
		Example: "  codex mcp add belay -- belay mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), dir, os.Stdin, a.out)
		},
	}
}
