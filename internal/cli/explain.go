package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) explainCommand() *cobra.Command {
	return a.onRun(a.jsonFlag(&cobra.Command{
		Use:   "explain [RUN]",
		Short: "Say why a run stands where it does, or what in it does not verify",
		Long: `Check a run's journal, signatures, branch, refs and logs. If they agree, say where
the run stands and the way on. If not, name what differs and what is safe, and
exit 5. It writes nothing.`,
	}), func(ctx context.Context, e *engine.Engine, name string) error {
		x, err := e.Audit().Explain(ctx, name)
		if err != nil {
			return err
		}
		return cmp.Or(show(a, x, func() string { return view.Explanation(x, a.style) }), x.Err())
	})
}
