package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) doctorCommand() *cobra.Command {
	var processes, performance bool
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "doctor",
		Short: "Check Git, Codex, the sandbox, settings and evidence",
		Long: `Check all that a run depends on, and name the fix for each fault. It makes no model
call and ends no process. It exits 5 if evidence does not verify, and 1 for any
other failure.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := engine.Doctor(cmd.Context(), ".", performance)
			if err != nil {
				return err
			}
			return cmp.Or(show(a, c, func() string {
				words := view.Checkup(c, a.style)
				if processes {
					words += view.Processes(c.Processes, a.style)
				}
				if performance {
					words += view.Performance(c.Performance, a.style)
				}
				return words
			}), c.Err())
		},
	})
	cmd.Flags().BoolVar(&processes, "processes", false, "also list the processes that drive runs or are left over")
	cmd.Flags().BoolVar(&performance, "performance", false, "also show where the last run's time went")
	return cmd
}
