// Belay-runner runs belay's checks for other machines, and is belay's client of their queue.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/remote"
	"belay/internal/sign"
	"belay/internal/text"
	"belay/runner/queue"
)

const mostSlots = 64

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	began := false
	root := &cobra.Command{
		Use: remote.Program, Short: "Run belay's checks for other machines",
		SilenceUsage: true, SilenceErrors: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRun: func(*cobra.Command, []string) { began = true },
	}
	root.AddCommand(serveCommand(), keyCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println(remote.Program, install.Version) },
	}, &cobra.Command{
		Use: "client", Short: "Carry out one call of belay's, over standard input and output", Args: cobra.NoArgs, Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return queue.Answer(cmd.Context(), os.Stdin, os.Stdout) },
	})
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !began {
		err = problem.New(problem.Usage, "%w", err).Then(cmd.CommandPath() + " --help")
	}
	fmt.Fprintln(os.Stderr, remote.Program+": "+text.Block(err.Error()))
	return int(problem.KindOf(err))
}

func keyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "key", Short: "Print the fingerprint that users list in runners.keys", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dirs, err := config.Dirs()
			if err != nil {
				return err
			}
			signer, err := remote.Key(dirs)
			if err == nil {
				fmt.Println(sign.Fingerprint(signer.PublicKey()))
			}
			return err
		},
	}
}

func serveCommand() *cobra.Command {
	var c remote.WorkerConfig
	var slots int
	cmd := &cobra.Command{
		Use: "serve", Short: "Take checks from the queue, and run them in the sandbox", Args: cobra.NoArgs,
		Long: `Take checks from the queue, and run them in the sandbox, until interrupted.

The server, the queue and the git remote are the runners table of belay's
settings on this machine. So is the sandbox: no request can widen it.`,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			switch {
			case slots < 1 || slots > mostSlots:
				return problem.New(problem.Usage, "--slots must be from 1 to %d", mostSlots)
			case c.Name == "" || len(c.Name) > 64 || text.Line(c.Name) != c.Name:
				return problem.New(problem.Usage, "--name must be one line of 1 to 64 bytes")
			}
			if c.Dirs, err = config.Dirs(); err != nil {
				return err
			}
			if c.Settings, err = config.Load(config.Repo{}); err != nil {
				return err
			}
			if err := c.Settings.Runners.RequireAddresses(); err != nil {
				return err
			}
			w, err := remote.NewWorker(cmd.Context(), c)
			if err != nil {
				return err
			}
			return queue.Serve(cmd.Context(), w, c.Settings.Runners.WithDefaults(), slots, slog.New(slog.NewTextHandler(os.Stderr, nil)))
		},
	}
	host, _ := os.Hostname() // Without one, --name is asked for.
	cmd.Flags().StringVar(&c.Name, "name", host, "the `name` that receipts give this runner")
	cmd.Flags().IntVar(&slots, "slots", 1, "how many jobs run at once")
	cmd.Flags().BoolVar(&c.Logins, "logins", false, "let jobs use, and so read, this machine's logins to package registries")
	return cmd
}
