package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/plugin"
	"belay/internal/text"
)

const firstSteps = `Restart Codex. It will offer two optional hooks, which note its own sub-agents in a run's history.
Then say "Use belay to complete ROADMAP.md", or "$prewalk fix the failing tests".
`

func (a *app) pluginCommand() *cobra.Command {
	type change func(*plugin.Manager, context.Context) (plugin.Status, error)
	command := func(use, short, closing string, do change) *cobra.Command {
		return a.jsonFlag(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := config.Load(config.Repo{})
			if err != nil {
				return err
			}
			manager, err := plugin.Open(settings)
			if err != nil {
				return err
			}
			status, err := do(manager, cmd.Context())
			if err != nil {
				return err
			}
			return show(a, status, func() string { return text.Block(pluginWords(status)) + closing })
		}})
	}
	cmd := command("plugin", "Add belay's skills and tools to Codex", "", (*plugin.Manager).Status)
	cmd.AddCommand(
		a.yesFlag(command("install", "Add the plugin to Codex, or bring it up to date", firstSteps, (*plugin.Manager).Install)),
		a.yesFlag(command("uninstall", "Remove the plugin from Codex; runs are kept", "", (*plugin.Manager).Uninstall)),
		command("status", "Say whether the plugin is installed and up to date", "", (*plugin.Manager).Status),
	)
	return cmd
}

func pluginWords(s plugin.Status) string {
	lines := append([]string{map[plugin.State]string{
		plugin.Current:  "Belay's plugin " + s.Version + " is installed in Codex, from " + s.Marketplace,
		plugin.Absent:   "Belay's plugin is not installed in Codex.",
		plugin.Outdated: "Belay's plugin in Codex (" + s.Version + ") is not the one that this belay would install.",
		plugin.Disabled: "Belay's plugin is installed, but disabled in Codex.",
		plugin.Off:      "Plugins are turned off in Codex.",
	}[s.State]}, s.Notices...)
	for _, next := range s.Next {
		lines = append(lines, "Next: "+next)
	}
	return strings.Join(lines, "\n") + "\n"
}
