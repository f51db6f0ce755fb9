package cli

import "github.com/spf13/cobra"

func (a *app) pullRequestCommands() []*cobra.Command { return nil }
