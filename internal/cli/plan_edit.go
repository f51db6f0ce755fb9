package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/run"
)

func (a *app) planEditCommand() *cobra.Command {
	var file string
	cmd := a.planningFlags(&cobra.Command{
		Use:   "edit [RUN]",
		Short: "Change the plan in your editor, or replace it from a file",
		Long: `Change the plan in $VISUAL or $EDITOR, or replace it with --plan FILE. Earned gates
stay, work on a changed step is judged again, and the new plan needs approval.`,
	})
	cmd.Flags().StringVar(&file, "plan", "", "the new plan's `file`")
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		return a.planning(e, func() (*run.Run, error) {
			if file != "" {
				return e.Edit(ctx, name, file, "")
			}
			return a.editPlan(ctx, e, name)
		})
	})
}

// editPlan keeps the edited file if the plan is refused, so that no typing is lost.
func (a *app) editPlan(ctx context.Context, e *engine.Engine, name string) (*run.Run, error) {
	r, err := e.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" && !a.interactive {
		return nil, problem.New(problem.Usage, "there is no editor to open: set $EDITOR, or give the new plan as a file").
			Then("belay plan show " + r.ID + " --yaml > plan.yaml; belay plan edit " + r.ID + " --plan plan.yaml")
	}
	file, err := os.CreateTemp("", "belay-plan-*.yaml")
	if err != nil {
		return nil, err
	}
	_, err = file.Write(r.Plan().YAML())
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	// As for git, the variable is a shell command, and the file is its argument.
	err = proc.Interactive(ctx, proc.Cmd{Args: []string{"sh", "-c", cmp.Or(editor, "vi") + ` "$@"`, "editor", file.Name()}})
	var edited *run.Run
	if err == nil {
		edited, err = e.Edit(ctx, r.ID, file.Name(), "")
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nYour edit is kept. Once you have corrected it: belay plan edit %s --plan %s", err, r.ID, file.Name())
	}
	return edited, os.Remove(file.Name())
}
