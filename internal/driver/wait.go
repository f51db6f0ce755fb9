package driver

import (
	"context"
	"errors"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/ctxutil"
	"belay/internal/run"
	"belay/internal/runstore"
)

// The waits for the model service, as multiples of Config.Backoff, which is a second outside tests.
const (
	firstOutageWait   = 5 // doubled each time
	longestOutageWait = 300
	outageLimit       = 3600
	lateResetWait     = 30 // for a usage limit that should have reset already
)

// RunWithWaits does all that needs no question, once the time wakeAt has come.
// If Bounds.WaitsOutLimits is true, it also waits through each usage limit and outage.
func (d *Driver) RunWithWaits(ctx context.Context, wakeAt time.Time) error {
	if time.Now().Before(wakeAt) {
		if err := d.awaitReset(ctx, wakeAt); err != nil {
			return err
		}
	}
	for {
		err := d.runOnce(ctx)
		// An answer may have arrived after the scheduler's last pass. An error from CatchUp recurs when the stop is journaled.
		if err != nil && ctx.Err() == nil && d.ledger.CatchUp() == nil && d.control.takeAnswer() {
			continue
		}
		fault, ok := errors.AsType[*agent.Fault](err)
		switch {
		case !ok || !d.bounds.WaitsOutLimits() || d.control.paused() != nil:
			return err
		case !fault.ResetsAt.IsZero():
			if wakeAt = fault.ResetsAt.Add(time.Second); time.Now().After(wakeAt) {
				wakeAt = time.Now().Add(lateResetWait * d.config.Backoff)
			}
			err = d.awaitReset(ctx, wakeAt)
		case fault.Kind == agent.Transient:
			delay, goOn := d.control.outage.nextWait(time.Now(), d.config.Backoff)
			if !goOn {
				return err
			}
			// The tries that fail are not active time either, so the meter stays off until serviceAnswered.
			err = d.sleepUntil(ctx, time.Now().Add(delay), "to try the model service again")
		}
		if err != nil {
			return err
		}
	}
}

func (d *Driver) awaitReset(ctx context.Context, at time.Time) error {
	d.control.outage.markUp(time.Now())
	defer func() { d.meter.countFrom(time.Now()) }()
	return d.sleepUntil(ctx, at, "for the usage limit to reset")
}

// sleepUntil waits by the wall clock, which also passes while the machine is suspended. It suspends the meter.
func (d *Driver) sleepUntil(ctx context.Context, until time.Time, why string) error {
	clock := d.meter.tick()
	d.meter.countFrom(time.Time{})
	d.control.clearHalt()
	err := d.ledger.Record(clock, &run.Noted{Text: "waiting until " + until.Local().Format(time.DateTime) + " " + why})
	for err == nil && time.Now().Round(0).Before(until) {
		if err = d.control.paused(); err == nil {
			err = ctxutil.Sleep(ctx, runstore.PollEvery)
		}
	}
	return err
}

// serviceAnswered counts active time again, if an outage had suspended that.
func (d *Driver) serviceAnswered() {
	if now := time.Now(); d.control.outage.markUp(now) {
		d.meter.countFrom(now)
	}
}

// WaitsFor reports that the driver will wait for the service before this agent's failure
// counts as the agent's own. It is true once for each agent, and only if Bounds.WaitsOutLimits is.
func (d *Driver) WaitsFor(id string) bool {
	_, before := d.control.outage.agents.LoadOrStore(id, true)
	return d.bounds.WaitsOutLimits() && !before
}

// outage measures how long the service has been down since a turn was last answered.
// A turn that always fails half way therefore reaches the limit too.
type outage struct {
	agents sync.Map // has the id of each agent that WaitsFor was asked about

	mu      sync.Mutex
	since   time.Time     // zero unless the service is down
	earlier time.Duration // the time that it was down before since
	delay   time.Duration // the last wait
}

// nextWait says how long to wait before the next try, or that the limit is reached.
func (o *outage) nextWait(now time.Time, unit time.Duration) (delay time.Duration, goOn bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.since.IsZero() {
		o.since = now
	}
	left := outageLimit*unit - o.earlier - now.Sub(o.since)
	o.delay = min(max(2*o.delay, firstOutageWait*unit), longestOutageWait*unit)
	return min(o.delay, left), left > 0
}

// markUp notes that the service is up, and reports whether it was down.
func (o *outage) markUp(now time.Time) (wasDown bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.since.IsZero() {
		return false
	}
	o.earlier, o.since = o.earlier+now.Sub(o.since), time.Time{}
	return true
}

// reset gives the next outage the whole limit.
func (o *outage) reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.earlier, o.delay = 0, 0
}
