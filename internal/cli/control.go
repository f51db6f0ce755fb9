package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.recording(&cobra.Command{Use: "pause [RUN]", Short: "Pause at the next safe point", Long: "Let turns and checks under way finish, and start nothing more."},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			r, err := e.Pause(ctx, name)
			if err == nil && r.Live && !a.json {
				fmt.Fprintln(a.out, "It will pause once the turns and checks under way have finished.")
			}
			return r, err
		})
}

func (a *app) stopCommand() *cobra.Command {
	var agent string
	cmd := a.recording(&cobra.Command{Use: "stop [RUN]", Short: "Stop now, keeping all work so far"},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
			return e.Stop(ctx, name, agent)
		})
	cmd.Flags().StringVar(&agent, "agent", "", "stop only this `agent`")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	return a.recording(&cobra.Command{Use: "cancel [RUN]", Short: "End a run for good", Long: "End a run for good. Its branch and all saved work stay."},
		func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) { return e.Cancel(ctx, name) })
}

func (a *app) retryCommand() *cobra.Command {
	var d driving
	var what engine.Retry
	cmd := &cobra.Command{
		Use:   "retry [RUN]",
		Short: "Give a blocked step fresh repairs, or run an agent again",
		Long:  "Give blocked steps a fresh allowance of repairs, or run a workflow's failed agents again, and resume.",
	}
	cmd.Flags().StringVar(&what.Step, "step", "", "only this `step`")
	cmd.Flags().StringVar(&what.Agent, "agent", "", "only this `agent`, even if it finished")
	cmd.Flags().StringVar(&what.Note, "note", "", "`text` that tells the agent what to do differently")
	cmd.MarkFlagsMutuallyExclusive("step", "agent")
	return a.resuming(a.drivingFlags(cmd, &d), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Retry(ctx, name, what, d.order())
	})
}

func (a *app) rollbackCommand() *cobra.Command {
	var step, note string
	cmd := &cobra.Command{
		Use:   "rollback [RUN] --step ID",
		Short: "Undo a step, and those that need it",
		Long:  "Undo a step, and those that need it. The other gates land again through their checks, and what was undone is kept under a ref.",
	}
	cmd.Flags().StringVar(&step, "step", "", "the `step` to undo")
	cmd.Flags().StringVar(&note, "note", "", "`text` for the step's next worker")
	_ = cmd.MarkFlagRequired("step") // the flag exists
	return a.resuming(a.progressFlags(cmd), &driving{}, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Rollback(ctx, name, step, note)
	})
}

func (a *app) submitCommand() *cobra.Command {
	var d driving
	var step string
	cmd := &cobra.Command{Use: "submit [RUN]", Short: "Hand in your own edits, under --backend manual"}
	cmd.Flags().StringVar(&step, "step", "", "the `step`, if several wait")
	cmd.Flags().BoolVar(&d.Bounds.Merge, "merge", false, "fast-forward your branch at the end")
	return a.resuming(a.progressFlags(cmd), &d, func(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
		return e.Submit(ctx, name, step, d.order())
	})
}
