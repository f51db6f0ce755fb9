package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
)

// runnersFlag adds --runners, which leaves choice nil unless it is given.
func runnersFlag(cmd *cobra.Command, choice **bool) {
	cmd.Flags().BoolFunc("runners", "run checks on your runners; --runners=false keeps them here", func(s string) error {
		on, err := strconv.ParseBool(s)
		if err != nil {
			return errors.New("give true or false")
		}
		*choice = &on
		return nil
	})
}
