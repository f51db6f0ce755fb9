package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
	"belay/internal/text"
)

func (a *app) workflowValidateCommand() *cobra.Command {
	var args json.RawMessage
	cmd := a.jsonFlag(&cobra.Command{
		Use: "validate NAME|FILE", Short: "Check a script, with no model call", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			meta, err := engine.ValidateWorkflow(cmd.Context(), ".", names[0], args)
			if err != nil {
				return err
			}
			return show(a, meta, func() string {
				lines := slices.Concat([]string{meta.Name + " is valid."}, proposal.Outline(meta), meta.Notices)
				return text.Block(strings.Join(lines, "\n  ")) + "\n"
			})
		},
	})
	argsFlag(cmd, &args)
	return cmd
}
