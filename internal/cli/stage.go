package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := a.stageCommand(run.Check, "Run just the checks on the current snapshot")
	cmd.Long = cmd.Short + ". If they failed, run them again; if they passed, show their result."
	return cmd
}

func (a *app) reviewCommand() *cobra.Command {
	return a.stageCommand(run.Review, "Run just the review of the current snapshot")
}

func (a *app) stageCommand(stage run.Stage, short string) *cobra.Command {
	cmd := a.planningFlags(&cobra.Command{Use: string(stage) + " [RUN]", Short: short, Long: short + ". If that is done, show its result."})
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		if !a.json {
			a.narrate(e)
		}
		r, steps, err := e.Stage(ctx, name, stage, false)
		a.live.Close()
		if len(steps) == 0 {
			return err
		}
		v := a.view(r)
		return errors.Join(err, show(a, v.Status(), func() string {
			var out strings.Builder
			for _, step := range steps {
				out.WriteString(view.Attempt(step.ID, v.Evidence(inspect.ExactID(step.ID)).Attempt, a.style))
			}
			return out.String()
		}))
	})
}
