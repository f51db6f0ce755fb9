package driver

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Shares of a budget, in percent.
const (
	warnAt     = 70
	workerStop = 90 // The rest is held back to review the work already done.
)

// tickEvery is how often active time is journaled, and so the most of it that a crash can lose.
const tickEvery = 5 * time.Second

// meter measures the active time that is not yet journaled, and remembers which warnings were given.
type meter struct {
	mu     sync.Mutex
	since  time.Time // zero while the run sleeps
	warned map[string]bool
}

func newMeter() *meter { return &meter{since: time.Now(), warned: map[string]bool{}} }

func (m *meter) pending() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.since.IsZero() {
		return 0
	}
	return time.Since(m.since)
}

// tick hands over the pending time, to be journaled.
func (m *meter) tick() *run.Clock {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.since.IsZero() {
		return &run.Clock{}
	}
	elapsed := time.Since(m.since).Truncate(time.Millisecond)
	m.since = m.since.Add(elapsed)
	return &run.Clock{Millis: elapsed.Milliseconds()}
}

// countFrom restarts the measurement, or with the zero time suspends it.
func (m *meter) countFrom(since time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since = since
}

// firstWarning is true once for each name.
func (m *meter) firstWarning(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := !m.warned[name]
	m.warned[name] = true
	return first
}

// budget judges a run's spending at one moment. Its methods are pure.
type budget struct {
	run    *run.Run
	active time.Duration
}

func (d *Driver) budgetOf(r *run.Run) budget { return budget{r, r.Active + d.meter.pending()} }

// admit says why an agent may not start a turn, or is nil.
func (d *Driver) admit(r *run.Run, role run.Role, agent, step string) error {
	if r.Cancelled != nil {
		return r.RequireOpen()
	}
	if err := d.control.refusal(agent); err != nil {
		return err
	}
	if role != run.Planner && !r.Approved() {
		return problem.New(problem.Paused, "the plan needs approval")
	}
	return d.budgetOf(r).admit(role, step)
}

// admit refuses a turn that the budget has no room for. An operation is held back
// for the review of each step that has work, so that no work ends up unreviewed.
func (b budget) admit(role run.Role, step string) error {
	r := b.run
	need := r.Ops + 1
	if role != run.Reviewer {
		need += r.Reserved(step)
	}
	if role == run.Worker && step != "" {
		need += r.Contract.Agents.ReviewOps() // its own review
	}
	if role != run.Planner && need > r.MaxOps() {
		more := max(need, 2*r.MaxOps(), r.Contract.NeededOps())
		return b.spent(fmt.Sprintf("going on would take at least %s, reviews included, and the limit is %d", text.Count(need, "operation"), r.MaxOps()), "--max-ops", strconv.Itoa(more))
	}
	return b.exhausted(role, false)
}

// exhausted says which of the budgets of tokens and time a role has run out of, or is nil.
// A turn that is ending has already used the tokens for its answer, so the token limit does not interrupt it.
func (b budget) exhausted(role run.Role, ending bool) error {
	r, limit, share := b.run, b.run.Contract.Budget.Tokens, int64(100)
	if role == run.Worker && !r.Contract.InPlace {
		share = workerStop
	}
	if limit > 0 && !ending && r.Tokens*100 >= limit*share {
		used := fmt.Sprintf("%s of %s tokens are used", text.Tokens(r.Tokens), text.Tokens(limit))
		return b.spent(used, "--max-tokens", strconv.FormatInt(2*max(limit, r.Tokens), 10))
	}
	return b.outOfTime(share)
}

func (b budget) outOfTime(share int64) error {
	limit := b.run.Contract.Budget.Time()
	if b.active.Milliseconds()*100 < limit.Milliseconds()*share {
		return nil
	}
	used := fmt.Sprintf("%s of %s of active time is used", text.Duration(b.active), text.Duration(limit))
	return b.spent(used, "--max-time", strconv.Itoa(int(2*max(limit, b.active)/time.Minute)+1)+"m")
}

func (b budget) spent(what, flag, more string) error {
	return localError{problem.New(problem.Paused, "the budget is spent: %s", what).Then("belay resume " + b.run.ID + " " + flag + " " + more)}
}

// share is how much of one limit is used.
type share struct {
	name    string
	percent int64
}

// nearlySpent lists the limits of which warnAt percent or more is used.
func (b budget) nearlySpent() (shares []share) {
	r, limits := b.run, b.run.Contract.Budget
	add := func(name string, used, limit int64) {
		if limit > 0 && used*100 >= limit*warnAt && r.Approved() {
			shares = append(shares, share{name, min(100, used*100/limit)})
		}
	}
	if limits.OpsFixed {
		add("operations", int64(r.Ops), int64(r.MaxOps()))
	}
	add("tokens", r.Tokens, limits.Tokens)
	add("active time", b.active.Milliseconds(), limits.Millis)
	return shares
}

// enforceBudget interrupts turns that have run out of budget, and journals active time and warnings.
func (d *Driver) enforceBudget() error {
	var bodies []run.Body
	d.ledger.Read(func(r *run.Run) {
		b := d.budgetOf(r)
		d.control.interruptWhere(b.exhausted)
		if err := b.outOfTime(100); err != nil && !r.Passed() {
			d.control.abort(err) // This ends checks and setup too.
		}
		for _, s := range b.nearlySpent() {
			if d.meter.firstWarning(s.name) {
				bodies = append(bodies, &run.Noted{Warning: true, Text: fmt.Sprintf("%d%% of the budget of %s is used", s.percent, s.name)})
			}
		}
	})
	if d.meter.pending() >= tickEvery {
		bodies = append(bodies, d.meter.tick())
	}
	if len(bodies) == 0 {
		return nil
	}
	return d.ledger.Record(bodies...)
}
