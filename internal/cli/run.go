package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
)

func (a *app) runCommand() *cobra.Command {
	var req proposal.Request
	var d driving
	cmd := &cobra.Command{
		Use:   "run [GOAL]",
		Short: "Take a goal to a checked and reviewed branch",
		Long: `Show a plan, ask for approval, do the work, and ask again before finalizing.

With --scope the plan is one step. Without, a read-only planner proposes the steps.
Scopes and checks are relative to the current directory. Your checkout is not changed.`,
		Example: `  belay run "Fix the token refresh race" --scope internal/auth --check "go test ./internal/auth/..."
  belay run "Implement subscription billing"
  belay run --from ROADMAP.md --steps 3 --max-time 2h
  belay run --plan plan.yaml --yes --detach`,
		Args: oneGoal,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			req.Goal = strings.Join(args, " ")
			return a.start(ctx, e, req, &d)
		}),
	}
	inputFlags(cmd, &req)
	return a.drivingFlags(cmd, &d)
}

// oneGoal refuses stray words, which are often the rest of an unquoted check or of a glob that the shell expanded.
func oneGoal(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("unexpected argument %q; put the goal in quotes, and each --check and glob too", args[1])
	}
	return nil
}
