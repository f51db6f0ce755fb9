package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/inspect"
)

func (a *app) keyCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "key [NAME]",
		Short: "Print the line that lets others verify your receipts",
		Long: `Print your public key as a line of an OpenSSH allowed_signers file, for
belay verify --signers or ssh-keygen -Y verify. NAME defaults to user@host.`,
		Example: "  belay key dev@example.com >> .belay/allowed_signers",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			host, _ := os.Hostname() // the name is only a label
			user := cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "belay")
			key, err := inspect.Key(cmp.Or(strings.Join(args, ""), user+"@"+host))
			if err != nil {
				return err
			}
			return show(a, key, func() string { return key.Line + "\n" })
		},
	})
}
