package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/problem"
	"belay/internal/text"
)

// The config commands open no engine, so that they can correct settings which would keep one from opening.
func (a *app) configCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		values, err := config.List(engine.SettingsRepo(cmd.Context(), "."))
		if err != nil {
			return err
		}
		return show(a, values, func() string {
			rows := [][]string{{"KEY", "VALUE", "FROM"}}
			for _, v := range values {
				rows = append(rows, []string{v.Key, cmp.Or(v.Value, "-"), v.Source})
			}
			return columns(rows)
		})
	}
	cmd := a.jsonFlag(&cobra.Command{
		Use: "config", Short: "List, read or change settings", Args: cobra.NoArgs, RunE: list,
		Example: `  belay config set checks "go vet ./..." "go test ./..."
  belay config set models.reviewer.effort high
  belay config set --local sandbox.ports 5432 6379
  belay config set acp -- my-agent --stdio`,
	})
	cmd.AddCommand(
		a.jsonFlag(&cobra.Command{Use: "list", Short: "List every setting in force, and where it came from", Args: cobra.NoArgs, RunE: list}),
		a.jsonFlag(&cobra.Command{
			Use: "get KEY", Short: "Print a setting's value", Args: cobra.ExactArgs(1), ValidArgsFunction: completeKeys,
			RunE: func(cmd *cobra.Command, args []string) error {
				v, err := config.Get(engine.SettingsRepo(cmd.Context(), "."), args[0])
				if err != nil {
					return err
				}
				return show(a, v, func() string { return text.Line(v.Value) + "\n" })
			},
		}),
		a.editingSettings(&cobra.Command{
			Use: "set KEY [VALUE...]", Short: "Change a setting", Args: cobra.MinimumNArgs(1),
			Long: `Change a setting. A list takes any number of values. In a repository, the
team's settings, such as checks, setup and protected, go to its belay.toml. Models
and the settings that only you may set go to your own file.

With --local, any setting is kept for you alone, in this repository alone.`,
		}, engine.FileToSet, config.Set),
		a.editingSettings(&cobra.Command{Use: "unset KEY", Short: "Remove a setting from the file that it comes from", Args: cobra.ExactArgs(1)},
			config.FileThatSets, func(file, key string, _ []string) error { return config.Unset(file, key) }),
	)
	return cmd
}

func completeKeys(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		keys = config.Keys()
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}

// editedSetting is a file that was changed, and the setting as it is now in force.
type editedSetting struct {
	File string `json:"file"`
	config.Value
}

func (a *app) editingSettings(cmd *cobra.Command, usual func(repo config.Repo, key string) (string, error), edit func(file, key string, values []string) error) *cobra.Command {
	var user, shared, local bool
	cmd.Flags().BoolVar(&user, "user", false, "in your own file")
	cmd.Flags().BoolVar(&shared, "repo", false, "in the repository's belay.toml")
	cmd.Flags().BoolVar(&local, "local", false, "in your own file for this repository, which is never committed")
	cmd.MarkFlagsMutuallyExclusive("user", "repo", "local")
	cmd.ValidArgsFunction = completeKeys
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		repo, key := engine.SettingsRepo(cmd.Context(), "."), args[0]
		var file string
		switch {
		case (shared || local) && repo.Root == "":
			return problem.New(problem.Usage, "--repo and --local need a repository, and this is not one")
		case shared:
			file = config.RepoFile(repo.Root)
		case local:
			file = repo.LocalFile()
		case user:
			file, err = config.UserFile()
		default:
			file, err = usual(repo, key)
		}
		if err != nil {
			return err
		}
		if err := edit(file, key, args[1:]); err != nil {
			return err
		}
		now, err := config.Get(repo, key)
		if err != nil { // the key was unknown, or another is still wrong
			now = config.Value{Key: key}
		}
		return show(a, editedSetting{file, now}, func() string {
			if now.Source == "" {
				return "Saved " + text.Line(file) + "\nNext: belay config\n"
			}
			words := now.Key + " is " + cmp.Or(now.Value, "not set") + " (" + now.Source + ")"
			if cmd.Name() == "set" && !strings.Contains(now.Source, file) {
				words = "Saved in " + file + ", but overridden: " + words
			}
			return text.Line(words) + "\n"
		})
	}
	return a.yesFlag(a.jsonFlag(cmd))
}
