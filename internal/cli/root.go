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
		Long: `Belay supervises Codex: it holds a change to its scope, runs the tests itself,
gets an independent review, and signs a receipt. To see that, type: belay demo`,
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
	a.addCommands(root)
	setHelp(root)
	return root
}

// addCommands adds every command, in the groups and the order of belay --help.
func (a *app) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group(everyDay, slices.Concat(
		[]*cobra.Command{a.runCommand(), a.statusCommand(), a.answerCommand(), a.resumeCommand(), a.diffCommand()}, a.pullRequestCommands())...)
	group("Watch a run", a.watchCommand(), a.runsCommand(), a.historyCommand(), a.logsCommand())
	group("Go in stages",
		a.planCommand(), a.approveCommand(), a.rejectCommand(), a.checkCommand(), a.reviewCommand(), a.submitCommand(), a.finalizeCommand())
	group("Control a run", a.pauseCommand(), a.stopCommand(), a.retryCommand(), a.rollbackCommand(), a.cancelCommand())
	group("Work on a branch", a.followUpCommands()...)
	group("Share evidence", a.receiptCommand(), a.verifyCommand(), a.keyCommand())
	group("Other kinds of run", a.workflowCommand(), a.prewalkCommand(), a.demoCommand())
	group("Set up",
		a.initCommand(), a.configCommand(), a.policyCommand(), a.modelsCommand(), a.integrationsCommand(), a.pluginCommand(), a.mcpCommand())
	group("Diagnose and tidy", a.doctorCommand(), a.explainCommand(), a.repairCommand(), a.cleanCommand())
	const about = "About belay"
	group(about, a.versionCommand(), a.changelogCommand(), a.updateCommand())
	root.SetCompletionCommandGroupID(about)
	root.SetHelpCommandGroupID(about)
	root.AddCommand(a.detachedCommand(), a.hookCommand())
}
