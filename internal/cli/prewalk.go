package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
)

func (a *app) prewalkCommand() *cobra.Command {
	var d driving
	cmd := &cobra.Command{
		Use:   "prewalk GOAL",
		Short: "Edit your checkout in place: a frontier model starts, a cheaper one finishes",
		Long: `A frontier model explores, writes a to-do list and makes the first edit. A cheaper
model then finishes on the same thread.

This works in place, in your checkout, with no gates: nothing is checked, reviewed or
committed. Your files as they were are first saved under refs/belay/RUN/checkout.
For the same hand-off behind the gates, use belay run --prewalk.`,
		Example: `  belay prewalk "Fix the failing auth tests"`,
		Args:    cobra.MatchAll(cobra.MinimumNArgs(1), oneGoal),
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			return a.start(ctx, e, proposal.Request{Goal: strings.Join(args, " "), InPlace: true}, &d)
		}),
	}
	a.drivingFlags(cmd, &d)
	for _, name := range []string{"merge", "steps", "until", "parallel", "max-repairs", "prewalk", "jobs", "runners", "known-failures"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}
