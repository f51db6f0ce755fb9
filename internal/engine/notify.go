package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"belay/internal/notify"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// NotifyOfStops has the user told whenever this engine stops driving a run, and readies the views that they will then ask for.
// If their notify command fails, complaints gets a line, and the run is not affected.
func (e *Engine) NotifyOfStops(complaints io.Writer) {
	e.feed.onStop = func(r *run.Run) {
		if err := e.Inspect().NoteEnvFiles(r); err != nil {
			slog.Debug("views of the run will have to search for .env files", "run", r.ID, "error", err)
		}
		if err := e.notify(r); err != nil {
			fmt.Fprintln(complaints, "belay: "+text.Line(e.View(r).Text(err.Error())))
		}
	}
}

func (e *Engine) notify(r *run.Run) error {
	status := sync.OnceValue(e.View(r).Status)
	var desktop sync.WaitGroup
	defer desktop.Wait()
	if Alerts(r) {
		desktop.Go(func() {
			s := status()
			notify.Desktop(fmt.Sprintf("Run %s in %s is %s", s.ID, filepath.Base(e.Repo.Root), s.State),
				"Goal: "+text.Clip(text.Line(s.Goal), 100)+"\n"+text.Clip(text.Line(s.Reason), 300))
		})
	}
	if len(e.Settings.Notify) == 0 {
		return nil
	}
	data, err := json.Marshal(status())
	if err != nil {
		return err
	}
	// An interrupt has ended the command's own context, and is a stop like any other.
	return notify.Command(context.Background(), e.Settings.Notify, e.Repo.Root, append(data, '\n'))
}

// Alerts reports whether a run's stop is worth a bell and a desktop notification. It is
// not if a person has just interrupted it, or typed the command a moment ago and is still there.
func Alerts(r *run.Run) bool {
	if !notify.Alerts() || r.Cancelled != nil || r.Stop != nil && r.Stop.Exit == problem.Interrupted {
		return false
	}
	start, ok := r.LastStart()
	return ok && (start.Detached || r.Updated.Sub(start.Time) >= notify.Attention)
}

// drivenHere reports whether this process was the last to drive a run. A ledger also applies other processes' events.
func drivenHere(r *run.Run) bool {
	start, ok := r.LastStart()
	return ok && start.PID == os.Getpid()
}
