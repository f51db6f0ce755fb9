package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) planCommand() *cobra.Command {
	var req proposal.Request
	cmd := &cobra.Command{
		Use:   "plan [GOAL]",
		Short: "Propose a plan and stop, or show or revise one",
		Long:  "Make a run's plan, from the same inputs as belay run, and do no work.",
		Args:  oneGoal,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			req.Goal, e.Yes = strings.Join(args, " "), false
			return a.planning(e, func() (*run.Run, error) {
				r, err := a.withCheck(ctx, req, e.Propose)
				if err != nil || !r.Contract.Unplanned() {
					return r, err
				}
				return r, e.Start(ctx, r, engine.Order{Bounds: run.Bounds{Only: run.Plan}})
			})
		}),
	}
	inputFlags(cmd, &req)
	termFlags(a.planningFlags(cmd), &req.Terms)
	cmd.AddCommand(
		a.planShowCommand(),
		a.planEditCommand(),
		a.replanCommand("rebuild", "Have the planner replace the steps that are not yet gated"),
		a.replanCommand("extend", "Have the planner add the steps that the final gate found missing"),
	)
	return cmd
}

func (a *app) planningFlags(cmd *cobra.Command) *cobra.Command {
	a.progressFlags(cmd).Flags().Lookup("json").Usage = "print the run's status as JSON"
	return cmd
}

// planning shows a plan as it is made, and then what to type next.
func (a *app) planning(e *engine.Engine, do func() (*run.Run, error)) error {
	if !a.json {
		a.narrate(e)
	}
	r, err := do()
	a.live.Close()
	if err != nil {
		return err
	}
	return show(a, a.view(r).Status(), func() string {
		shown := ""
		if a.live.MarkPlanShown(r) {
			shown = view.Plan(r, a.style)
		}
		return shown + view.Conclusion(a.view(r), a.style, false)
	})
}
