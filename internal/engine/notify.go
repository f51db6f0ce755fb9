package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"belay/internal/notify"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// NotifyOfStops has the user told whenever this engine stops driving a run.
// If their notify command fails, complaints gets a line, and the run is not affected.
func (e *Engine) NotifyOfStops(complaints io.Writer) {
	e.feed.onStop = func(r *run.Run) {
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
	i := lastStart(r.Events)
	if i < 0 {
		return false
	}
	var detached bool
	if i > 0 {
		_, detached = r.Events[i-1].Body.(*run.Granted)
	}
	return detached || r.Updated.Sub(r.Events[i].Time) >= notify.Attention
}

// lastStart is the index of the event with which the latest driver began, or -1.
func lastStart(events []run.Event) int {
	for i, e := range slices.Backward(events) {
		if _, ok := e.Body.(*run.Started); ok {
			return i
		}
	}
	return -1
}

// drivenHere reports whether this process was the last to drive a run. A ledger also applies other processes' events.
func drivenHere(r *run.Run) bool {
	i := lastStart(r.Events)
	return i >= 0 && r.Events[i].Body.(*run.Started).PID == os.Getpid()
}
