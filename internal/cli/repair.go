package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/view"
)

func (a *app) repairCommand() *cobra.Command {
	return a.onRun(a.yesFlag(a.jsonFlag(&cobra.Command{
		Use:   "repair [RUN]",
		Short: "Make a run that does not verify usable again",
		Long: `Do what belay explain describes. The journal is backed up first, every commit
that is displaced is kept under refs/belay/, and no gate is ever created.`,
	})), func(ctx context.Context, e *engine.Engine, name string) error {
		if e.Ask == nil && !e.Yes && !a.json { // there will be no question to show it
			if x, err := e.Audit().Explain(ctx, name); err == nil && !x.Verifies {
				_ = show(a, x, func() string { return view.Explanation(x, a.style) }) // the error that follows matters more
			}
		}
		done, err := e.Audit().Repair(ctx, name)
		if err != nil {
			return err
		}
		return cmp.Or(show(a, done, func() string { return view.Repaired(done, a.style) }), done.After.Err())
	})
}
