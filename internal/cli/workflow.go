package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/text"
	"belay/internal/workflow"
)

func (a *app) workflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflow", Short: "Run scripts that direct many agents", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.workflowListCommand(), a.workflowValidateCommand(), a.workflowPreviewCommand(), a.workflowRunCommand(),
		a.workflowReportCommand(), a.workflowSaveCommand(),
		&cobra.Command{
			Use: "types", Short: "Print the script API as a .d.ts file, for editors", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { _, err := fmt.Fprint(a.out, workflow.Types); return err },
		},
	)
	return cmd
}

func argsFlag(cmd *cobra.Command, args *json.RawMessage) {
	cmd.Flags().Func("args", "the script's arguments, as `JSON`", func(s string) error {
		if *args = json.RawMessage(s); !json.Valid(*args) {
			return errors.New(`that is not JSON; write it as in '{"areas": ["auth"]}'`)
		}
		return nil
	})
}

func (a *app) workflowListCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use: "list", Short: "List the built-in workflows, and this project's", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			entries, err := workflow.List(engine.Root(cmd.Context(), "."))
			if err != nil {
				return err
			}
			return show(a, entries, func() string {
				var out strings.Builder
				table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
				for _, e := range entries {
					origin := "project"
					if e.Origin == workflow.BuiltIn {
						origin = e.Origin
					}
					fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(e.Name), origin, text.Line(e.Description+e.Fault))
				}
				table.Flush()
				return out.String()
			})
		},
	})
}

func (a *app) workflowValidateCommand() *cobra.Command {
	var args json.RawMessage
	cmd := a.jsonFlag(&cobra.Command{
		Use: "validate NAME|FILE", Short: "Check a script, with no model call", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			meta, err := engine.ValidateWorkflow(cmd.Context(), ".", names[0], args)
			if err != nil {
				return err
			}
			return show(a, meta, func() string {
				lines := slices.Concat([]string{meta.Name + " is valid."}, engine.Outline(meta), meta.Notices)
				return text.Block(strings.Join(lines, "\n  ")) + "\n"
			})
		},
	})
	argsFlag(cmd, &args)
	return cmd
}

func (a *app) workflowPreviewCommand() *cobra.Command {
	var req engine.Request
	cmd := a.jsonFlag(&cobra.Command{
		Use: "preview NAME|FILE", Short: "Show a script's phases, agents, models, sandbox and budget, with no model call", Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, names []string) error {
			req.Workflow = names[0]
			r, err := e.Preview(ctx, req)
			if err != nil {
				return err
			}
			return a.showPlan(r)
		}),
	})
	argsFlag(cmd, &req.Args)
	scopeFlags(cmd, &req)
	termFlags(cmd, &req.Terms)
	return cmd
}

func (a *app) workflowRunCommand() *cobra.Command {
	var req engine.Request
	var d driving
	cmd := &cobra.Command{
		Use: "run NAME|FILE", Short: "Run a script", Args: cobra.ExactArgs(1),
		Example: `  belay workflow run bug-sweep
  belay workflow run fix-sweep --args '{"areas":["auth"]}' --scope auth --check "make test"
  belay workflow run bug-sweep --yes -o findings.sarif`,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, names []string) error {
			if req.Workflow = names[0]; d.report.format != "" && d.report.file == "" {
				a.live.Out, a.live.Width = a.errOut, nil // standard output is the report alone
			}
			return a.start(ctx, e, req, &d)
		}),
	}
	argsFlag(cmd, &req.Args)
	scopeFlags(cmd, &req)
	reportFlags(cmd, &d.report)
	return a.drivingFlags(cmd, &d)
}

func (a *app) workflowSaveCommand() *cobra.Command {
	var as string
	cmd := a.onRun(a.jsonFlag(a.yesFlag(&cobra.Command{Use: "save [RUN] --name NAME", Short: "Keep a run's script as a project workflow and a Codex skill"})),
		func(ctx context.Context, e *engine.Engine, name string) error {
			paths, err := e.SaveWorkflow(ctx, name, as)
			if err != nil {
				return err
			}
			return show(a, paths, func() string { return "Saved " + text.List(paths, len(paths)) + ".\n" })
		})
	cmd.Flags().StringVar(&as, "name", "", "the workflow's `name`")
	_ = cmd.MarkFlagRequired("name") // the flag exists
	return cmd
}
