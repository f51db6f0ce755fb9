package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/proposal"
	"belay/internal/view"
)

func (a *app) modelsCommand() *cobra.Command {
	var terms proposal.Terms
	var all bool
	cmd := a.jsonFlag(&cobra.Command{
		Use: "models", Short: "List the models, and what each role would use",
		Long: "List the backend's catalog, and what each role would use under your settings and\nthese flags. It makes no model call.",
		Args: cobra.NoArgs,
		RunE: a.withEngineAnywhere(func(ctx context.Context, e *engine.Engine, _ []string) error {
			m, err := e.Models(ctx, terms)
			if err != nil {
				return err
			}
			return show(a, m, func() string { return modelWords(m, all) })
		}),
	})
	cmd.Flags().BoolVar(&all, "all", false, "also list the models that the backend hides")
	modelFlags(cmd, &terms)
	return cmd
}

func modelWords(m proposal.ModelChoices, all bool) string {
	roles := [][]string{
		{"ROLE", "MODEL"},
		{"planner", view.Model(m.Roles.Planner)},
		{"worker", view.Model(m.Roles.Worker)},
		{"reviewer", view.Model(m.Roles.Reviewer)},
		{"agent", view.Model(m.Roles.Agent)},
	}
	if m.Backend.Prewalk {
		roles = append(roles, []string{"prewalk", view.Model(m.Prewalk.Planner) + ", then " + view.Model(m.Prewalk.Executor)})
	}
	catalog := [][]string{{"MODEL", "EFFORTS (* by default)"}}
	for _, listed := range m.Catalog {
		efforts, note := slices.Clone(listed.Efforts), ""
		if i := slices.Index(efforts, listed.DefaultEffort); i >= 0 {
			efforts[i] += "*"
		}
		if listed.Upgrade != "" {
			note = "succeeded by " + listed.Upgrade
		}
		if all || !listed.Hidden {
			catalog = append(catalog, []string{listed.Name, strings.Join(efforts, " "), note})
		}
	}
	words := columns(roles)
	if len(catalog) > 1 {
		words += "\n" + columns(catalog)
	}
	if m.Backend.Custom {
		words += "\nYour provider's own model names work too.\n"
	}
	return words
}
