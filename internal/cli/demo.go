package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/demo"
	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

func (a *app) demoCommand() *cobra.Command {
	var keep string
	cmd := a.progressFlags(&cobra.Command{
		Use:   "demo",
		Short: "See a gated change in a throwaway repository, with no account or network",
		Long: `Take one change through the real engine, in a throwaway repository. The worker asks a
question, skips a test that it broke, is caught, and repairs its code. The model is scripted.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := demo.Open(cmd.Context(), keep)
			if err != nil {
				return err
			}
			return errors.Join(a.showDemo(cmd.Context(), d, keep), d.Close())
		},
	})
	cmd.Flags().StringVar(&keep, "keep", "", "make the repository in this `directory`, and keep it")
	return cmd
}

func (a *app) showDemo(ctx context.Context, d *demo.Demo, keep string) error {
	if d.Simulated {
		a.comment("Codex is not installed, so a simulated agent follows a scripted model's lines,\nand there is no sandbox.")
	} else {
		a.comment("This is the real Codex and sandbox, on a scripted model: no account, no network.")
	}
	a.narrate(d.Engine)
	r, err := a.runDemo(ctx, d.Engine)
	if err != nil || a.json {
		return a.conclude(ctx, d.Engine, r, &driving{}, err)
	}
	d.Engine.Flush()
	a.comment(`
The worker skipped a test that its code broke, so the check exited 0. Belay
compares tests by name, and caught that. Had the reviewer let it through, the
step would have waited for you. The repair is one commit, with a signed receipt,
on ` + r.Branch + ".\n")
	if keep != "" {
		a.comment("Next: in " + text.Line(keep) + ", try belay history, belay diff and belay receipt")
	} else {
		a.comment("Next: belay demo --keep DIR, to look around afterwards\n  or: belay run \"GOAL\", in your own repository")
	}
	return nil
}

// runDemo does what a user would type. The run pauses once, for the question.
func (a *app) runDemo(ctx context.Context, e *engine.Engine) (*run.Run, error) {
	req := demo.Request()
	a.typed("belay run %q --scope %s --scope %s \\\n    --check %q --yes", req.Goal, req.Scope[0], req.Scope[1], req.Checks[0])
	r, err := e.Propose(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := e.Start(ctx, r, engine.Order{}); err != nil && problem.KindOf(err) != problem.Paused {
		return r, err
	}
	e.Flush()
	a.typed("belay answer %q --yes && belay resume --yes", demo.Answer)
	if _, err := e.Reply(ctx, r.ID, "", demo.Answer, false); err != nil {
		return r, err
	}
	return e.Resume(ctx, r.ID, engine.Order{})
}

// comment prints the demo's own words, except under --json.
func (a *app) comment(words string) {
	if !a.json {
		fmt.Fprintln(a.out, words)
	}
}

// typed shows the command that the demo is about to stand in for.
func (a *app) typed(format string, args ...any) {
	a.comment("\n" + a.style.Bold("$ "+fmt.Sprintf(format, args...)))
}
