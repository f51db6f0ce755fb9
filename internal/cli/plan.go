package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) planCommand() *cobra.Command {
	var req engine.Request
	cmd := &cobra.Command{
		Use:   "plan [GOAL]",
		Short: "Propose a plan and stop, or show or revise one",
		Long:  "Make a run's plan, from the same inputs as belay run, and do no work.",
		Args:  oneGoal,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			req.Goal, e.Yes = strings.Join(args, " "), false
			return a.planning(e, func() (*run.Run, error) {
				r, err := a.withCheck(ctx, req, e.Propose)
				if err != nil || !r.Contract.Unplanned() {
					return r, err
				}
				return r, e.Start(ctx, r, engine.Order{Bounds: run.Bounds{Only: run.Plan}})
			})
		}),
	}
	inputFlags(cmd, &req)
	termFlags(a.planningFlags(cmd), &req.Terms)
	cmd.AddCommand(
		a.planShowCommand(),
		a.planEditCommand(),
		a.replanCommand("rebuild", "Have the planner replace the steps that are not yet gated"),
		a.replanCommand("extend", "Have the planner add the steps that the final gate found missing"),
	)
	return cmd
}

func (a *app) planningFlags(cmd *cobra.Command) *cobra.Command {
	a.progressFlags(cmd).Flags().Lookup("json").Usage = "print the run's status as JSON"
	return cmd
}

// planning shows a plan as it is made, and then what to type next.
func (a *app) planning(e *engine.Engine, do func() (*run.Run, error)) error {
	if !a.json {
		a.narrate(e)
	}
	r, err := do()
	if a.live.Close(); err != nil {
		return err
	}
	return show(a, r.Status(), func() string {
		shown := ""
		if a.live.Unseen(r) {
			shown = view.Plan(r, a.style)
		}
		return shown + view.Outcome(r, a.style, false)
	})
}

func (a *app) showPlan(r *run.Run) error {
	return show(a, view.Contract(r), func() string { return view.Plan(r, a.style) })
}

func (a *app) planShowCommand() *cobra.Command {
	var asFile bool
	cmd := a.reading(&cobra.Command{Use: "show [RUN]", Short: "Show all that approval binds"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error {
			if asFile {
				_, err := a.out.Write(r.Plan().YAML())
				return err
			}
			return a.showPlan(r)
		})
	cmd.Flags().BoolVar(&asFile, "yaml", false, "print the plan as a plan file")
	return cmd
}

func (a *app) replanCommand(name, short string) *cobra.Command {
	var note string
	cmd := a.planningFlags(&cobra.Command{Use: name + " [RUN]", Short: short, Long: short + ". Earned gates stay, and the new plan needs approval."})
	cmd.Flags().StringVar(&note, "note", "", "`text` for the planner")
	return a.onRun(cmd, func(ctx context.Context, e *engine.Engine, name string) error {
		return a.planning(e, func() (*run.Run, error) { return e.Replan(ctx, name, note, false) })
	})
}

func (a *app) planEditCommand() *cobra.Command {
	var file string
	cmd := a.planningFlags(&cobra.Command{
		Use:   "edit [RUN]",
		Short: "Change the plan in your editor, or replace it from a file",
		Long: `Change the plan in $VISUAL or $EDITOR, or replace it with --plan FILE. Earned gates
stay, work on a changed step is judged again, and the new plan needs approval.`,
	})
	cmd.Flags().StringVar(&file, "plan", "", "the new plan's `file`")
	cmd.Flags().StringVar(&file, "file", "", "")
	cmd.Flags().Lookup("file").Hidden = true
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
		return nil, fmt.Errorf("%w\nYour edit is kept. Once it is mended: belay plan edit %s --plan %s", err, r.ID, file.Name())
	}
	return edited, os.Remove(file.Name())
}
