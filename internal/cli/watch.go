package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/run"
	"belay/internal/tui"
	"belay/internal/view"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := a.onRun(&cobra.Command{
		Use: "watch [RUN]", Short: "Follow a run in a live dashboard",
		Long: "Follow a run in a live dashboard, where ? lists the keys. Quitting leaves the run going.\n\n" +
			"With no terminal, or with --json, print the run's events until no process drives it,\nand exit with the run's own code.",
	}, a.watch)
	cmd.Flags().BoolVar(&a.json, "json", false, eventsUsage)
	return cmd
}

func (a *app) watch(ctx context.Context, e *engine.Engine, name string) error {
	r, err := e.Load(ctx, name)
	if err != nil {
		return err
	}
	if a.json || !a.terminal || !a.interactive {
		return a.follow(ctx, e, r)
	}
	if err := tui.Watch(ctx, e, r); err != nil {
		return err
	}
	return a.showStatus(r)
}

// follow prints the events that this command has not printed yet, until no process drives the run.
func (a *app) follow(ctx context.Context, e *engine.Engine, r *run.Run) error {
	var failed error
	v, seen := a.view(r), int(a.live.Seen())
	err := e.Await(ctx, r, func(r *run.Run) bool {
		for ; seen < v.EventCount() && failed == nil; seen++ {
			failed = a.printEvent(r.ID, v.Event(seen))
		}
		return !r.Live || failed != nil
	})
	switch err = errors.Join(err, failed); {
	case err != nil:
		return err
	case a.json:
		err = json.NewEncoder(a.out).Encode(view.LastLine(v))
	default:
		_, err = io.WriteString(a.out, view.Conclusion(v, a.style, engine.Ending(r) != nil))
	}
	return cmp.Or(err, engine.Ending(r))
}

func (a *app) printEvent(id string, event run.Event) (err error) {
	if a.json {
		return json.NewEncoder(a.out).Encode(view.Event(id, event))
	}
	if described := view.Describe(event); described.Tone != view.Minor && !a.live.Quiet {
		_, err = io.WriteString(a.out, described.Row(event.Time.Local().Format(time.TimeOnly), 14, a.style))
	}
	return err
}
