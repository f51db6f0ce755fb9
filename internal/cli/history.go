package cli

import (
	"context"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/view"
)

func (a *app) historyCommand() *cobra.Command {
	return a.reading(&cobra.Command{Use: "history [RUN]", Short: "Show a run as a timeline of attempts, verdicts, interventions and gates"},
		func(_ context.Context, _ *engine.Engine, r *run.Run) error {
			v := a.view(r)
			var events []view.EventJSON
			if a.json {
				for i := range v.EventCount() {
					events = append(events, view.Event(v.ID(), v.Event(i)))
				}
			}
			return show(a, events, func() string { return view.Timeline(v, a.style) })
		})
}
