package cli

import "github.com/spf13/cobra"

func (a *app) followUpCommands() []*cobra.Command { return nil }
