package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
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
		if note != "" {
			return nil, problem.New(problem.Usage, "--note goes with --step: a plan's approval has no note").
				Then("belay approve --step ID"+text.Flag("--note", note), "belay approve")
		}
		return e.Approve(ctx, name)
	})
	cmd.Flags().StringVar(&step, "step", "", "the `step` that waits for a person")
	cmd.Flags().StringVar(&note, "note", "", "with --step, `text` for the receipt")
	return cmd
}
