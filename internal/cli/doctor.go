package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"belay/internal/doctor"
	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) doctorCommand() *cobra.Command {
	var processes bool
	var q doctor.Query
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "doctor",
		Short: "Check Git, Codex, the sandbox, settings and evidence",
		Long: `Check all that a run depends on, and name the fix for each fault. It makes no model
call and ends no process. It exits 5 if evidence does not verify, and 1 for any
other failure.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			q.Checks = q.Checks || len(q.Commands) > 0
			c, err := engine.Doctor(cmd.Context(), ".", q, a.announceCommand)
			if err != nil {
				return err
			}
			return cmp.Or(show(a, c, func() string {
				words := view.DoctorReport(c, a.style)
				if processes {
					words += view.Processes(c.Processes, a.style)
				}
				if q.Performance {
					words += view.Performance(c.Performance, a.style) + view.CriticalPath(c.Performance, a.style)
				}
				return words
			}), c.Err())
		},
	})
	cmd.Flags().BoolVar(&processes, "processes", false, "also list the processes that drive runs or are left over")
	cmd.Flags().BoolVar(&q.Performance, "performance", false, "also show where the last run's time went, and its critical path")
	cmd.Flags().BoolVar(&q.Checks, "checks", false, "also run setup and the checks on HEAD, in the sandbox")
	cmd.Flags().StringArrayVar(&q.Commands, "check", nil, "a shell `command` to run as a check, in place of the usual ones (repeatable)")
	portFlag(cmd, &q.Ports)
	return cmd
}
