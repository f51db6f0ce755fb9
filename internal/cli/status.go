package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) statusCommand() *cobra.Command {
	return a.reading(&cobra.Command{Use: "status [RUN]", Short: "Say where a run stands, and what to type next"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error { return a.showStatus(r) })
}

func (a *app) showStatus(r *run.Run) error {
	return show(a, r.Status(), func() string { return view.Status(r, a.style) })
}

func (a *app) runsCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use: "runs", Short: "List this repository's runs, newest first", Args: cobra.NoArgs,
		RunE: a.withEngine(func(_ context.Context, e *engine.Engine, _ []string) error {
			runs, err := e.Runs()
			if runs == nil {
				return err
			}
			return errors.Join(err, show(a, runs, func() string {
				if len(runs) == 0 {
					return "No runs here yet.\n"
				}
				return view.Runs(runs)
			}))
		}),
	})
}

func (a *app) historyCommand() *cobra.Command {
	return a.reading(&cobra.Command{Use: "history [RUN]", Short: "Show a run as a timeline of attempts, verdicts, interventions and gates"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error {
			var events []view.EventJSON
			if a.json {
				for _, e := range r.Events {
					events = append(events, view.Event(r.ID, e))
				}
			}
			return show(a, events, func() string { return view.History(r, a.style) })
		})
}
