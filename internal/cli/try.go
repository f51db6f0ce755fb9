package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/internal/engine"
	"belay/internal/text"
)

func (a *app) tryCommand() *cobra.Command {
	var trial engine.Trial
	var runs int // how many arguments come before the command
	cmd := &cobra.Command{
		Use:   "try [RUN] [-- COMMAND...]",
		Short: "Open a shell, or run a command, on a run's result",
		Long: `Set up a run's result in a worktree, and open a shell or run a command there, in
the sandbox of its checks. Whatever you change is thrown away. Belay exits as the command does.`,
		Example: `  belay try
  belay try --step api -- go test ./api -run Refresh -v`,
		Args: func(cmd *cobra.Command, args []string) error {
			if runs = cmd.ArgsLenAtDash(); runs < 0 {
				runs = len(args)
			}
			if runs > 1 {
				return errors.New("put -- before the command, as in: belay try -- make test")
			}
			return nil
		},
		ValidArgsFunction: a.completeRuns,
		RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
			trial.Args, trial.Stdin, trial.Stdout, trial.Stderr = args[runs:], os.Stdin, a.out, a.errOut
			if a.interactive {
				trial.Ready = func(commit string) {
					fmt.Fprintln(a.errOut, "This is a sandboxed copy of "+text.Short(commit)+". Your changes to it are thrown away.")
				}
				if a.terminal {
					trial.Terminal = cmp.Or(os.Getenv("TERM"), "xterm")
				}
				// A program that is killed may leave the terminal in another mode.
				if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
					defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
				}
			}
			return e.Try(ctx, strings.Join(args[:runs], ""), trial)
		}),
	}
	cmd.Flags().StringVar(&trial.Step, "step", "", "the latest work of this `step`, such as one that waits for you")
	portFlag(cmd, &trial.Ports)
	return cmd
}
