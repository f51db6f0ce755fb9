package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"belay/internal/demo"
	"belay/internal/engine"
	"belay/internal/text"
)

func (a *app) demoCommand() *cobra.Command {
	var keep string
	cmd := a.progressFlags(&cobra.Command{
		Use:   "demo",
		Short: "See a gated change in a throwaway repository, with no account or network",
		Long: `Take one change through the real engine, in a throwaway repository: a stray edit is set
aside, a failed check is repaired, and a review opens the gate. The model is scripted.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stage, err := demo.Set(cmd.Context(), keep)
			if err != nil {
				return err
			}
			return errors.Join(a.perform(cmd, stage, keep), stage.Strike())
		},
	})
	cmd.Flags().StringVar(&keep, "keep", "", "make the repository in this `directory`, and keep it")
	return cmd
}

func (a *app) perform(cmd *cobra.Command, stage *demo.Stage, keep string) error {
	ctx, e, req := cmd.Context(), stage.Engine, demo.Request()
	if !a.json {
		actor := "This is the real Codex and sandbox, on a scripted model: no account, no network."
		if stage.Simulated {
			actor = "Codex is not installed, so a simulated agent follows a scripted model's lines,\nand there is no sandbox."
		}
		fmt.Fprintf(a.out, "%s\n\n%s\n\n", actor, a.style.Bold(fmt.Sprintf("$ belay run %q \\\n    --scope %s --check %q \\\n    --done %q --yes",
			req.Goal, req.Scope[0], req.Checks[0], req.Done[0])))
	}
	a.narrate(e)
	r, err := e.Propose(ctx, req)
	if err != nil {
		return err
	}
	if err := e.Start(ctx, r, engine.Order{}); err != nil || a.json {
		return a.conclude(ctx, e, r, &driving{}, err)
	}
	fmt.Fprintf(a.out, "\nThe worker's first attempt gutted test.sh. Belay set that edit aside, so the\n"+
		"real test caught the bug. The repair is one reviewed commit, with a signed\nreceipt, on %s.\n\n", r.Branch)
	if keep != "" {
		_, err = fmt.Fprintf(a.out, "Next: in %s, try belay history, belay diff and belay receipt\n", text.Line(keep))
	} else {
		_, err = fmt.Fprintln(a.out, "Next: belay demo --keep DIR, to look around afterwards\n  or: belay run \"GOAL\", in your own repository")
	}
	return err
}
