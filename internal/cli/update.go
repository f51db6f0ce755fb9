package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/text"
)

func (a *app) updateCommand() *cobra.Command {
	var check, info bool
	cmd := a.yesFlag(a.jsonFlag(&cobra.Command{
		Use: "update", Short: "Switch to the newest release at your update_source",
		Long: "Download, verify and try the newest release at your update_source, and only then\nswitch to it. Whatever fails, the old version stays in use.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if info {
				return a.showInstallation()
			}
			settings, err := config.Load(config.Repo{}) // no repository has a say in this
			if err != nil {
				return err
			}
			if check {
				return a.checkUpdate(cmd.Context(), settings.UpdateSource)
			}
			return a.showSwitch(install.Update(cmd.Context(), settings.UpdateSource))
		},
	}))
	cmd.Flags().BoolVar(&check, "check", false, "only say whether there is a newer version")
	cmd.Flags().BoolVar(&info, "info", false, "show where and how belay is installed")
	cmd.MarkFlagsMutuallyExclusive("check", "info")
	cmd.AddCommand(a.yesFlag(a.jsonFlag(&cobra.Command{
		Use: "rollback", Short: "Return to the version before the last update", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.showSwitch(install.Rollback()) },
	})))
	return cmd
}

func (a *app) checkUpdate(ctx context.Context, source string) error {
	found, err := install.Check(ctx, source)
	if err != nil {
		return err
	}
	return show(a, found, func() string {
		if found.Newer {
			return "belay " + found.Latest + " is available; this is " + found.Current + ".\nNext: belay update\n"
		}
		return "belay " + found.Current + " is up to date.\n"
	})
}

func (a *app) showSwitch(change install.Change, err error) error {
	if err != nil {
		return err
	}
	return show(a, change, func() string {
		if change.From == change.To {
			return "belay " + text.Line(change.To) + " is up to date.\n"
		}
		return text.Line("Switched from belay "+change.From+" to "+change.To) + ".\nNext: belay changelog\n  or: belay update rollback\n"
	})
}

func (a *app) showInstallation() error {
	info, err := install.Info()
	if err != nil {
		return err
	}
	return show(a, info, func() string {
		rows := [][]string{{"Version", info.Version + " for " + info.Platform}, {"Program", info.Executable}}
		if !info.Managed {
			return columns(append(rows, []string{"Updates", "not by belay update, since install.sh did not install it"}))
		}
		rows = append(rows, []string{"Folder", info.Root})
		if info.Previous != "" {
			rows = append(rows, []string{"Previous", info.Previous})
		}
		return columns(rows)
	})
}
