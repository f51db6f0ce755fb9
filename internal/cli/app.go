package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/view"
)

// app is what the commands of one invocation share.
type app struct {
	out, errOut io.Writer
	in          *bufio.Reader
	terminal    bool // out is one
	interactive bool // a person can be asked
	style       view.Style

	yes, json bool // the flags that most commands have
	began     bool // the arguments were valid
	engine    *engine.Engine
	live      *view.Live
}

func newApp() *app {
	isTerminal := func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
	a := &app{out: os.Stdout, errOut: os.Stderr, in: bufio.NewReader(os.Stdin)}
	a.terminal = isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
	a.interactive = isTerminal(os.Stdin) && isTerminal(os.Stderr)
	a.style = view.Style{Color: a.terminal && os.Getenv("NO_COLOR") == "", Wrap: a.terminal}
	a.live = &view.Live{Out: a.out, Style: a.style, View: a.view}
	if a.terminal {
		a.live.Width = func() int {
			if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return a
}

func (a *app) close() {
	a.live.Close()
	if a.engine != nil {
		_ = a.engine.Close() // all that matters is journaled by now
	}
}

// open gives the engine for the current directory. It is closed when the command ends.
func (a *app) open(ctx context.Context) (*engine.Engine, error) {
	if a.engine != nil {
		return a.engine, nil
	}
	e, err := engine.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	e.Yes = a.yes
	if a.interactive {
		e.Ask = a.ask
	}
	e.NotifyOfStops(a.errOut)
	a.engine = e
	return e, nil
}

// view is how the commands read a run.
func (a *app) view(r *run.Run) *inspect.View {
	if a.engine == nil || a.engine.Repo == nil {
		return inspect.ViewOf(r)
	}
	return a.engine.View(r)
}

// action is a command's work, with the engine open.
type action func(ctx context.Context, e *engine.Engine, args []string) error

func (a *app) withEngine(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		e, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		return do(cmd.Context(), e, args)
	}
}

// onRun completes a command whose one optional argument is a run.
func (a *app) onRun(cmd *cobra.Command, do func(ctx context.Context, e *engine.Engine, name string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), a.completeRuns
	cmd.RunE = a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		return do(ctx, e, strings.Join(args, ""))
	})
	return cmd
}

// reading completes a command that only reads a run.
func (a *app) reading(cmd *cobra.Command, show func(ctx context.Context, e *engine.Engine, r *run.Run) error) *cobra.Command {
	return a.onRun(a.jsonFlag(cmd), func(ctx context.Context, e *engine.Engine, name string) error {
		r, err := e.Load(ctx, name)
		if err != nil {
			return err
		}
		return show(ctx, e, r)
	})
}

func (a *app) completeRuns(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if e, err := a.open(cmd.Context()); err == nil && len(args) == 0 {
		runs, _ := e.Runs() // one that does not verify can still be named
		for _, r := range runs {
			ids = append(ids, r.ID+"\t"+string(r.State)+": "+text.Clip(text.Line(r.Goal), 50))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

func (a *app) yesFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "answer yes to this command's own questions")
	return cmd
}

// show prints a value as JSON under --json, and otherwise what words gives.
func show[T any](a *app, value T, words func() string) error {
	if !a.json {
		_, err := io.WriteString(a.out, words())
		return err
	}
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	if a.terminal {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

// withEngineAnywhere is withEngine for a command that needs no repository.
func (a *app) withEngineAnywhere(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if a.engine, err = engine.OpenAnywhere(cmd.Context(), "."); err != nil {
			return err
		}
		return do(cmd.Context(), a.engine, args)
	}
}
