package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/remote"
)

// mostTries is how many times runners may take one job.
const mostTries = 5

var errCancelled = errors.New("the job was cancelled")

// caller carries out one call of belay's.
type caller struct {
	client   client.Client
	settings config.Runners
	replies  *json.Encoder
}

// Answer reads a remote.Call, and writes its replies.
func Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	var call remote.Call
	input, replies := json.NewDecoder(in), json.NewEncoder(out)
	if err := input.Decode(&call); err != nil {
		return fmt.Errorf("cannot read belay's call: %w", err)
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		var word string
		if input.Decode(&word) == nil {
			end(errCancelled)
		}
		end(nil) // Belay is gone. Its job goes on, for the next driver to take up.
	}()
	reply, err := answer(ctx, call, replies)
	reply.Done = true
	if err != nil {
		reply.Problem = err.Error()
	}
	return replies.Encode(reply)
}

func answer(ctx context.Context, call remote.Call, replies *json.Encoder) (reply remote.Reply, err error) {
	if call.Version != install.Version {
		return reply, fmt.Errorf("%s is version %s, and belay is %s; they must be the same", remote.Program, install.Version, call.Version)
	}
	c := &caller{settings: call.Settings.WithDefaults(), replies: replies}
	if c.client, err = dial(ctx, c.settings, "", slog.New(slog.DiscardHandler)); err != nil {
		return remote.Reply{Pending: true}, err
	}
	defer c.client.Close()
	switch {
	case call.Job != nil:
		return c.run(ctx, *call.Job)
	case call.Greeting != nil:
		reply.Answers, err = c.greet(ctx, *call.Greeting)
		return reply, err
	}
	return reply, errors.New("the call asks for nothing")
}

// run starts a job, or takes it up if it was started before, and follows it to its end.
func (c *caller) run(ctx context.Context, t remote.Ticket) (reply remote.Reply, err error) {
	job := c.client.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: "belay-" + t.ID})
	watching, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	if err = c.start(ctx, job.GetID(), t); err == nil {
		watchers.Go(func() { stop(c.watch(watching, job)) })
		err = job.Get(watching, &reply.Result)
	}
	if err != nil && watching.Err() != nil {
		err = context.Cause(watching)
	}
	stop(nil)
	watchers.Wait()

	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
	case errors.Is(err, errCancelled), errors.Is(err, errNoRunner):
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remote.CancelGrace)
		defer cancel()
		// Terminating also ends a job between its tries. If it fails, the job runs for nobody.
		_ = job.Terminate(ctx, client.TerminateActivityOptions{Reason: err.Error()})
	case temporal.IsTimeoutError(err):
		err = fmt.Errorf("no runner finished it in %d tries or %s: %w", mostTries, remote.JobLifetime, err)
	case failed:
		reply.Refused, err = true, errors.New(failure.Message())
	case temporal.IsTerminatedError(err), temporal.IsCanceledError(err):
		err = errors.New("the job was ended on the server")
	default:
		reply.Pending, err = true, c.serverError(err)
	}
	return reply, err
}

func (c *caller) serverError(err error) error {
	if _, old := errors.AsType[*serviceerror.Unimplemented](err); old {
		return fmt.Errorf("the server %s has no standalone activities: %w", c.settings.Server, err)
	}
	return fmt.Errorf("the server %s: %w", c.settings.Server, err)
}

func (c *caller) start(ctx context.Context, id string, t remote.Ticket) error {
	ctx, cancel := context.WithTimeout(ctx, c.settings.LostAfter)
	defer cancel()
	_, err := c.client.ExecuteActivity(ctx, client.StartActivityOptions{
		ID: id, TaskQueue: c.settings.Queue, ScheduleToCloseTimeout: remote.JobLifetime, HeartbeatTimeout: c.settings.LostAfter,
		ActivityIDConflictPolicy: enums.ACTIVITY_ID_CONFLICT_POLICY_USE_EXISTING,
		ActivityIDReusePolicy:    enums.ACTIVITY_ID_REUSE_POLICY_REJECT_DUPLICATE,
		RetryPolicy:              &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumAttempts: mostTries},
	}, checkActivity, t)
	if _, ended := errors.AsType[*serviceerror.ActivityExecutionAlreadyStarted](err); ended {
		return nil
	}
	return err
}

var errNoRunner = errors.New("no runner serves the queue")

// watch passes a job's feed on. It ends with an error if the server is lost, or if the job waits and no runner is left.
func (c *caller) watch(ctx context.Context, job client.ActivityHandle) error {
	heard, served := time.Now(), time.Now()
	var beat time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(remote.FeedEvery):
		}
		asking, cancel := context.WithTimeout(ctx, c.settings.LostAfter)
		now, err := job.Describe(asking, client.DescribeActivityOptions{IncludeHeartbeatDetails: true})
		cancel()
		if err != nil {
			if time.Since(heard) > c.settings.LostAfter {
				return fmt.Errorf("it has not answered for %s: %w", c.settings.LostAfter, err)
			}
			continue
		}
		var feed remote.Feed
		if now.LastHeartbeatTime.After(beat) && now.GetHeartbeatDetails(&feed) == nil {
			beat = now.LastHeartbeatTime
			if err := c.replies.Encode(remote.Reply{Feed: &feed}); err != nil {
				return err
			}
		}
		if now.RunState != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			served = time.Now()
		} else if time.Since(served) > c.settings.LostAfter {
			if err := c.ping(ctx); err != nil {
				return err
			}
			served = time.Now()
		}
		heard = time.Now()
	}
}

// ping tells runners that are busy from runners that are gone.
func (c *caller) ping(ctx context.Context) error {
	// A lost runner may still be handed a try, so there is time for several.
	options := client.StartActivityOptions{
		TaskQueue: pingQueue(c.settings), ScheduleToCloseTimeout: c.settings.LostAfter, StartToCloseTimeout: c.settings.LostAfter / 4,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 10 * time.Millisecond},
	}
	err := c.ask(ctx, options, pingActivity, nil)
	if temporal.IsTimeoutError(err) {
		return fmt.Errorf("%w %s at %s", errNoRunner, c.settings.Queue, c.settings.Server)
	}
	return err
}

// ask runs a short activity. answer is a pointer, or nil.
func (c *caller) ask(ctx context.Context, options client.StartActivityOptions, name string, answer any, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, options.ScheduleToCloseTimeout+c.settings.LostAfter)
	defer cancel()
	options.ID = name + "-" + rand.Text()
	handle, err := c.client.ExecuteActivity(ctx, options, name, args...)
	if err != nil {
		return err
	}
	return handle.Get(ctx, answer)
}

// greet asks each runner that the server has lately seen. Those that have since stopped give no answer.
func (c *caller) greet(ctx context.Context, t remote.Ticket) (answers []remote.Signed, err error) {
	listing, cancel := context.WithTimeout(ctx, c.settings.LostAfter)
	defer cancel()
	queue, err := c.client.DescribeTaskQueue(listing, pingQueue(c.settings), enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, c.serverError(err)
	}
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, poller := range queue.GetPollers() {
		wg.Go(func() {
			var signed remote.Signed
			failure := c.ask(ctx, client.StartActivityOptions{
				TaskQueue: ownQueue(c.settings, poller.GetIdentity()), RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
				ScheduleToStartTimeout: min(5*time.Second, c.settings.LostAfter), ScheduleToCloseTimeout: 45 * time.Second,
			}, greetActivity, &signed, t)
			mu.Lock()
			defer mu.Unlock()
			if failure == nil {
				answers = append(answers, signed)
			} else if !temporal.IsTimeoutError(failure) {
				err = c.serverError(failure)
			}
		})
	}
	wg.Wait()
	return answers, err
}
