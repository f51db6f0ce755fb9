package cli

import (
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) logsCommand() *cobra.Command {
	var q inspect.LogQuery
	cmd := a.reading(&cobra.Command{Use: "logs [RUN]", Short: "Show agents' prompts and activity, and checks' output"},
		func(ctx context.Context, e *engine.Engine, r *run.Run) error {
			encoder := json.NewEncoder(a.out)
			return e.Inspect().Logs(ctx, r, q, func(line inspect.LogLine) error {
				if a.json {
					return encoder.Encode(line)
				}
				_, err := io.WriteString(a.out, view.LogLine(line, a.style))
				return err
			})
		})
	cmd.Flags().Lookup("json").Usage = "print JSON Lines"
	cmd.Flags().StringVar(&q.Agent, "agent", "", "only this `agent`; a worker has its step's id, and a reviewer STEP:review")
	cmd.Flags().StringVar(&q.Step, "step", "", "only this `step`: its worker, checks and reviewer")
	cmd.Flags().BoolVarP(&q.Follow, "follow", "f", false, "go on until the run stops")
	return cmd
}
