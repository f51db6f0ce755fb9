package cli

import (
	"github.com/spf13/cobra"

	"belay"
	"belay/internal/install"
)

type changelog struct {
	Version string `json:"version"`
	Text    string `json:"changelog"`
}

func (a *app) changelogCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use: "changelog", Short: "Print what changed in each version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return show(a, changelog{install.Version, belay.Changelog}, func() string { return belay.Changelog })
		},
	})
}
