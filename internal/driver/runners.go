package driver

import (
	"cmp"
	"context"

	"belay/internal/attempt"
	"belay/internal/remote"
)

// runnerJobs is how many checks may be on runners, or in their queue, unless --jobs says otherwise.
const runnerJobs = 32

// useRunners wraps the executor in one that sends checks to runners. The checks that stay on this machine keep the slots that they had.
func (d *Driver) useRunners(logs string) *remote.Executor {
	c := d.ledger.Contract()
	runners := remote.NewExecutor(remote.Config{
		Local: limitedExecutor{d.executor, d.slots, d.urgencyOf}, Repo: d.config.Machine.Repo, Run: d.ledger.ID, Logs: logs,
		Terms: c.Runners, Settings: d.config.Proposer.Settings.Runners, Observe: d.config.Observe,
	})
	d.executor, d.slots = runners, &slots{free: cmp.Or(d.bounds.Jobs, max(runnerJobs, jobs(c, d.bounds)))}
	return runners
}

// limitedExecutor has each check wait for a slot.
type limitedExecutor struct {
	next      attempt.Executor
	slots     *slots
	urgencyOf func(step string) urgency
}

func (l limitedExecutor) Execute(ctx context.Context, req attempt.Request, report attempt.Reporter) (attempt.Result, error) {
	if req.Check != nil {
		if err := l.slots.take(ctx, l.urgencyOf(req.Step)); err != nil {
			return attempt.Result{}, err
		}
		defer l.slots.release()
	}
	return l.next.Execute(ctx, req, report)
}

func (l limitedExecutor) Finish(step string, how attempt.Standing) error {
	return l.next.Finish(step, how)
}
