package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"belay/internal/agent/codex"
	"belay/internal/backends"
	"belay/internal/engine"
	"belay/internal/text"
)

func (a *app) integrationsCommand() *cobra.Command {
	status := a.withEngineAnywhere(func(ctx context.Context, e *engine.Engine, _ []string) error {
		found, err := e.Backends().Integrations(ctx, false)
		if err != nil {
			return err
		}
		return show(a, found, func() string { return integrationRows(found) })
	})
	cmd := a.jsonFlag(&cobra.Command{
		Use: "integrations", Short: "Look at the MCP servers that a step can use", Args: cobra.NoArgs, RunE: status,
		Long: "Look at the MCP servers in Codex's settings, with no model call. One that does not\nstart holds only a step that lists it under integrations.",
	})
	cmd.AddCommand(
		a.jsonFlag(&cobra.Command{Use: "status", Short: "List them, starting none", Args: cobra.NoArgs, RunE: status}),
		a.jsonFlag(&cobra.Command{
			Use: "check [NAME...]", Short: "Start them, and exit 1 unless they are ready", ValidArgsFunction: cobra.NoFileCompletions,
			RunE: a.withEngineAnywhere(func(ctx context.Context, e *engine.Engine, names []string) error {
				found, err := e.Backends().Integrations(ctx, true, names...)
				if err != nil {
					return err
				}
				return cmp.Or(show(a, found, func() string { return integrationRows(found) }), backends.Unready(found, len(names) > 0))
			}),
		}),
		a.jsonFlag(&cobra.Command{
			Use: "info [NAME]", Short: "Start them, and list their tools, or one's", Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
			RunE: a.withEngineAnywhere(func(ctx context.Context, e *engine.Engine, names []string) error {
				found, err := e.Backends().Integrations(ctx, true, names...)
				if err != nil {
					return err
				}
				words := func() string { return integrationRows(found) + integrationTools(found) }
				if len(names) == 1 {
					return show(a, found[0], words)
				}
				return show(a, found, words)
			}),
		}),
	)
	return cmd
}

func integrationTools(found []codex.Integration) (words string) {
	for _, i := range found {
		if len(found) > 1 && len(i.Tools) > 0 {
			words += text.Line(i.Name) + ":\n"
		}
		for _, tool := range i.Tools {
			words += "  " + text.Line(tool) + "\n"
		}
	}
	return words
}

func integrationRows(found []codex.Integration) string {
	if len(found) == 0 {
		return "Codex has no MCP servers. To add one: codex mcp add --help\n"
	}
	rows, errs := [][]string{{"NAME", "STATE", "FROM"}}, ""
	for _, i := range found {
		state := string(i.State)
		if i.State == codex.Ready {
			state += ", " + text.Count(len(i.Tools), "tool")
		}
		rows = append(rows, []string{i.Name, state, cmp.Or(i.Target, i.Plugin)})
		if i.Error != "" {
			errs += text.Line(i.Name+": "+i.Error) + "\n"
		}
	}
	return columns(rows) + errs
}
