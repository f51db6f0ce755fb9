package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"belay/internal/install"
)

type versionInfo struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	var verbose bool
	cmd := a.jsonFlag(&cobra.Command{
		Use: "version", Short: "Print belay's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := versionInfo{Version: install.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if build, ok := debug.ReadBuildInfo(); ok {
				for _, setting := range build.Settings {
					if setting.Key == "vcs.revision" {
						info.Commit = setting.Value
					}
				}
			}
			return show(a, info, func() string {
				line := "belay " + info.Version + "\n"
				if verbose {
					line += fmt.Sprintf("built with %s for %s\n", info.Go, info.Platform)
				}
				if verbose && info.Commit != "" {
					line += "from commit " + info.Commit + "\n"
				}
				return line
			})
		},
	})
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also say how it was built")
	return cmd
}
