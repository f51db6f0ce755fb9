package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/proposal"
	"belay/internal/run"
)

func (a *app) followUpCommands() []*cobra.Command {
	return []*cobra.Command{a.gateCommand(), a.amendCommand(), a.rebaseCommand(), a.tryCommand()}
}

func (a *app) gateCommand() *cobra.Command {
	var req engine.GateRequest
	var d driving
	cmd := &cobra.Command{
		Use:   "gate [REV]",
		Short: "Check and review work that exists, and sign a receipt for it",
		Long: `Check and review a branch, a commit, or by default your checkout as it is, from
where it leaves the default branch. Its commits stay as they are, and no file changes.

With --fix a worker repairs what fails, in one more commit on a new branch.`,
		Example: `  belay gate
  belay gate feature --base release/2 --check "make test"`,
		Args: oneGoal,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			req.Rev = strings.Join(args, "")
			return a.startFollowUp(ctx, e, &d, func() (*run.Run, error) {
				return a.withCheck(ctx, proposal.Request{Checks: req.Checks}, func(ctx context.Context, asked proposal.Request) (*run.Run, error) {
					req.Checks = asked.Checks
					return e.Gate(ctx, req, d.order())
				})
			})
		}),
	}
	f := cmd.Flags()
	f.StringVar(&req.Base, "base", "", "the `revision` that the work is for, in place of the default branch")
	f.BoolVar(&req.Fix, "fix", false, "have a worker repair what fails")
	f.StringVar(&req.Goal, "goal", "", "`text` that says what the work is for, in place of its commits' subjects")
	f.StringArrayVar(&req.Scope, "scope", nil, "a `path` that a worker may change, in place of the changed files (repeatable)")
	f.StringArrayVar(&req.Checks, "check", nil, "a shell `command` that must pass (repeatable)")
	f.StringArrayVar(&req.Done, "done", nil, "a `criterion` that the reviewer must answer (repeatable)")
	f.BoolVar(&req.Prove, "prove", false, "the change's tests must fail without the rest of it")
	f.BoolVar(&req.Human, "human", false, "have a person approve it too")
	return a.followUpFlags(cmd, &d)
}

func (a *app) amendCommand() *cobra.Command {
	var more proposal.Request
	var d driving
	cmd := &cobra.Command{
		Use:   "amend [RUN] TEXT",
		Short: "Add a gated commit to a finished run's branch",
		Long: `Have a worker make one more commit on a finished run's branch, under that run's
scope, checks and budget. The flags add to those. The new receipt covers the whole branch.`,
		Example: `  belay amend "Keep the old name as an alias"
  belay amend 3f2a "Document the flag" --scope docs`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return fmt.Errorf("say what to change, in quotes, as in: belay amend %q", "Handle an empty list")
			}
			return nil
		},
		ValidArgsFunction: a.completeRuns,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			name := strings.Join(args[:len(args)-1], "")
			more.Goal = args[len(args)-1]
			if name == "" && isRunID(ctx, e, more.Goal) {
				name, more.Goal = more.Goal, "" // It is refused for want of a text.
			}
			return a.startFollowUp(ctx, e, &d, func() (*run.Run, error) { return e.Amend(ctx, name, more, d.order()) })
		}),
	}
	f := cmd.Flags()
	f.StringArrayVar(&more.Scope, "scope", nil, "a further `path` that may change (repeatable)")
	f.StringArrayVar(&more.Forbid, "forbid", nil, "a `path` that may not change (repeatable)")
	f.StringArrayVar(&more.Checks, "check", nil, "a further shell `command` that must pass (repeatable)")
	f.StringArrayVar(&more.Done, "done", nil, "a further `criterion` that the reviewer must answer (repeatable)")
	f.Func("tests", "the test `policy`: allow, ask, add-only or never", func(s string) error { more.Tests = plan.TestPolicy(s); return nil })
	f.BoolVar(&more.Network, "network", false, "let the worker reach the network")
	f.BoolVar(&more.Human, "human", false, "have a person approve it before it lands")
	return a.followUpFlags(cmd, &d)
}

// isRunID reports whether a word names a run.
func isRunID(ctx context.Context, e *engine.Engine, word string) bool {
	if len(word) < 4 || strings.Trim(word, "0123456789abcdef") != "" {
		return false
	}
	_, err := e.Load(ctx, word)
	return err == nil
}

func (a *app) rebaseCommand() *cobra.Command {
	var onto string
	var d driving
	cmd := &cobra.Command{
		Use:   "rebase [RUN]",
		Short: "Move a finished run's branch onto its target, and gate it there",
		Long: `Make the commits of a finished run's branch again on top of its target, and check
and review the result. A conflict or a failed check goes to a worker.`,
	}
	cmd.Flags().StringVar(&onto, "onto", "", "the `revision` to move onto, in place of the run's target")
	return a.onRun(a.followUpFlags(cmd, &d), func(ctx context.Context, e *engine.Engine, name string) error {
		return a.startFollowUp(ctx, e, &d, func() (*run.Run, error) { return e.Rebase(ctx, name, onto, d.order()) })
	})
}

// followUpFlags are the driving flags that make sense for a run of one step.
func (a *app) followUpFlags(cmd *cobra.Command, d *driving) *cobra.Command {
	a.drivingFlags(cmd, d)
	for _, name := range []string{"steps", "until", "parallel"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

// startFollowUp starts a follow-up, and reports how it was left.
func (a *app) startFollowUp(ctx context.Context, e *engine.Engine, d *driving, start func() (*run.Run, error)) error {
	if !d.DryRun {
		a.narrate(e)
	}
	r, err := start()
	if d.DryRun && err == nil {
		return a.showPlan(r)
	}
	return a.conclude(ctx, e, r, d, err)
}
