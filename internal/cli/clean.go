package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/cleanup"
	"belay/internal/engine"
	"belay/internal/text"
	"belay/internal/view"
)

func (a *app) cleanCommand() *cobra.Command {
	var dryRun bool
	cmd := a.yesFlag(a.jsonFlag(&cobra.Command{
		Use:   "clean",
		Short: "Remove idle worktrees, caches and merged branches",
		Long: `Show what belay made and no longer needs, and remove it once you agree: idle
worktrees, build caches, the worktrees of repositories that are gone, and the branches
and snapshots of finished runs that you have merged. Unsaved work is saved first.
The journal, logs, receipts and unmerged branches stay.`,
		Args: cobra.NoArgs,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
			c, err := e.Cleaner().Find(ctx)
			if err != nil {
				return err
			}
			if !a.json {
				fmt.Fprint(a.out, view.CleanupPlan(c, a.style))
			}
			if !dryRun {
				err = e.Cleaner().Clean(ctx, c)
			}
			return cmp.Or(err, show(a, c, func() string { return removed(c) }))
		}),
	}))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would be removed")
	return cmd
}

func removed(c *cleanup.Plan) string {
	count, bytes := 0, int64(0)
	for _, item := range c.Remove {
		if item.Removed {
			count, bytes = count+1, bytes+item.Bytes
		}
	}
	if count == 0 {
		return ""
	}
	return "Removed " + text.Count(count, "item") + ", " + text.Size(bytes) + ".\n"
}
