package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/journal"
)

// Root is the whole command tree, for generating its reference.
func Root() *cobra.Command { return newApp().root() }

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := a.jsonFlag(&cobra.Command{
		Use:   "belay",
		Short: "Supervise Codex on work that is too important to run blind",
		Long: `Belay supervises Codex on work that is too important to run blind. You approve
a bounded plan; agents work in isolated worktrees; belay checks scope, runs the
tests, gets an independent review, lands each step on a branch and signs a receipt.

RUN is a run's id or a unique prefix of it, and defaults to the latest run.`,
		Example: `  belay demo
  belay run "Fix the token refresh race" --scope internal/auth --check "go test ./..."
  belay run --from ROADMAP.md`,
		Version:       install.Version,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := a.open(cmd.Context())
			if errors.Is(err, git.ErrNoRepository) && !a.json {
				return cmd.Help()
			}
			if err != nil {
				return err
			}
			r, err := e.Load(cmd.Context(), "")
			if errors.Is(err, journal.ErrNoRuns) && !a.json {
				_, err = fmt.Fprintln(a.out, "No runs here yet.\nNext: belay run \"GOAL\"\n  or: belay demo\n  or: belay --help")
				return err
			}
			if err != nil {
				return err
			}
			return a.showStatus(r)
		},
	})
	// A script can add it to any command in a status's next. One that has questions declares its own.
	root.PersistentFlags().BoolP("yes", "y", false, "")
	root.PersistentFlags().Lookup("yes").Hidden = true
	root.SetVersionTemplate("belay {{.Version}}\n")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Main job",
		a.runCommand(),
		a.workflowCommand(),
		a.prewalkCommand(),
		a.demoCommand(),
	)
	group("After a receipt", slices.Concat(a.followUpCommands(), a.pullRequestCommands())...)
	group("In stages",
		a.planCommand(),
		a.approveCommand(),
		a.rejectCommand(),
		a.answerCommand(),
		a.resumeCommand(),
		a.checkCommand(),
		a.reviewCommand(),
		a.finalizeCommand(),
	)
	group("Control",
		a.pauseCommand(),
		a.stopCommand(),
		a.retryCommand(),
		a.rollbackCommand(),
		a.cancelCommand(),
		a.submitCommand(),
	)
	group("Look",
		a.statusCommand(),
		a.runsCommand(),
		a.watchCommand(),
		a.diffCommand(),
		a.historyCommand(),
		a.logsCommand(),
	)
	group("Evidence",
		a.receiptCommand(),
		a.verifyCommand(),
		a.keyCommand(),
	)
	group("Upkeep",
		a.initCommand(),
		a.doctorCommand(),
		a.explainCommand(),
		a.repairCommand(),
		a.cleanCommand(),
		a.configCommand(),
		a.policyCommand(),
		a.modelsCommand(),
		a.integrationsCommand(),
	)
	group("Install",
		a.pluginCommand(),
		a.mcpCommand(),
		a.updateCommand(),
		a.changelogCommand(),
		a.versionCommand(),
	)
	root.SetCompletionCommandGroupID("Install")
	root.SetHelpCommandGroupID("Install")
	root.AddCommand(a.detachedCommand(), a.hookCommand())
	return root
}
