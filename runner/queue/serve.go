package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"belay/internal/config"
	"belay/internal/remote"
)

// stopTimeout is how long the jobs that a stopping runner has ended have to go back to the queue.
const stopTimeout = 10 * time.Second

// Serve takes up to slots jobs at once, until ctx ends. Those under way then go back to the queue.
func Serve(ctx context.Context, w *remote.Worker, s config.Runners, slots int, logger *slog.Logger) error {
	if err := w.Sweep(ctx); err != nil {
		return err
	}
	identity := w.Identity().Name + "#" + rand.Text()[:8]
	c, err := dial(ctx, s, identity, slog.New(warningsOnly{logger.Handler()}))
	if err != nil {
		return err
	}
	defer c.Close()
	serving, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	var workers []worker.Worker
	add := func(queue string, slots int) worker.Worker {
		workers = append(workers, worker.New(c, queue, worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: slots, MaxHeartbeatThrottleInterval: remote.FeedEvery,
			BackgroundActivityContext: serving, WorkerStopTimeout: stopTimeout, OnFatalError: fail,
		}))
		return workers[len(workers)-1]
	}
	add(s.Queue, slots).RegisterActivityWithOptions(func(ctx context.Context, t remote.Ticket) (string, error) {
		logger.Info("job taken", "job", t.ID)
		blob, err := w.Do(ctx, t, func(feed remote.Feed) { activity.RecordHeartbeat(ctx, feed) })
		if err != nil {
			logger.Info("job given up", "job", t.ID, "why", err)
		} else {
			logger.Info("job done", "job", t.ID)
		}
		return string(blob), err
	}, activity.RegisterOptions{Name: checkActivity})
	add(pingQueue(s), 8).RegisterActivityWithOptions(func(context.Context) error { return nil }, activity.RegisterOptions{Name: pingActivity})
	own := add(ownQueue(s, identity), 4)
	own.RegisterActivityWithOptions(w.Greet, activity.RegisterOptions{Name: greetActivity})

	defer func() {
		fail(nil)
		var wg sync.WaitGroup
		for _, w := range workers {
			wg.Go(w.Stop)
		}
		wg.Wait()
	}()
	for _, w := range workers {
		if err := w.Start(); err != nil {
			return fmt.Errorf("cannot serve the queue %s at %s: %w", s.Queue, s.Server, err)
		}
	}
	logger.Info("serving", "queue", s.Queue, "server", s.Server, "slots", slots, "name", w.Identity().Name, "key", w.Identity().Key)
	for {
		select {
		case <-serving.Done():
			if ctx.Err() != nil {
				return nil
			}
			return context.Cause(serving)
		case <-time.After(time.Hour):
			if err := w.Sweep(serving); err != nil {
				logger.Warn("abandoned jobs were not deleted", "why", err)
			}
		}
	}
}

// warningsOnly keeps the SDK's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (h warningsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attrs)}
}
