package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) approveCommand() *cobra.Command {
	var step, note string
	cmd := a.recording(&cobra.Command{
		Use:   "approve [RUN]",
		Short: "Approve a plan, or with --step a human gate",
		Long:  "Record your approval. It does no work: belay resume does.",
	}, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		if step != "" {
			return e.Answer(ctx, name, step, true, note)
		}
		return e.Approve(ctx, name)
	})
	cmd.Flags().StringVar(&step, "step", "", "the `step` that waits for a person")
	cmd.Flags().StringVar(&note, "note", "", "`text` for the receipt")
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	var step, note string
	cmd := a.recording(&cobra.Command{Use: "reject [RUN]", Short: "Send a step that waits for a person back for repair, or withdraw a revision"},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			return e.Answer(ctx, name, step, false, note)
		})
	cmd.Flags().StringVar(&step, "step", "", "the `step`, if several wait")
	cmd.Flags().StringVar(&note, "note", "", "`text` that tells the worker what to change")
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	var d driving
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Carry a run on from where it stands",
		Long: `Carry a run on after approval, a pause, a stop or a crash. Nothing finished is repeated.
A flag that changes the budget, models or backend is a revision, and needs approval.`,
	}
	return a.resuming(a.drivingFlags(cmd, &d), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Resume(ctx, name, d.order())
	})
}

func (a *app) checkCommand() *cobra.Command {
	return a.stageCommand(run.Check, "Run just the checks on the current snapshot")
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
		if a.live.Close(); len(steps) == 0 {
			return err
		}
		return errors.Join(err, show(a, r.Status(), func() string {
			var out strings.Builder
			for _, step := range steps {
				out.WriteString(view.Evidence(step, a.style))
			}
			return out.String()
		}))
	})
}

func (a *app) finalizeCommand() *cobra.Command {
	var d driving
	var partial bool
	cmd := a.progressFlags(&cobra.Command{Use: "finalize [RUN]", Short: "Sign the receipt, and hand the branch over"})
	cmd.Flags().BoolVar(&d.Bounds.Merge, "merge", false, "fast-forward your branch; if it has moved, check the change on it first")
	cmd.Flags().BoolVar(&partial, "partial", false, "finalize a workflow's gates though some of its calls failed")
	return a.resuming(cmd, &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Finalize(ctx, name, d.Bounds.Merge, partial)
	})
}
