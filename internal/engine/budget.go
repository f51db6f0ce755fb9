package engine

import (
	"fmt"
	"strconv"
	"time"

	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Shares of a budget, in percent.
const (
	warnAt     = 70
	workerStop = 90 // the rest is held back to review the work already done
)

// clock hands over the active time since the last call, to be journaled.
func (d *driver) clock() *run.Clock {
	if d.since.IsZero() {
		return &run.Clock{}
	}
	elapsed := time.Since(d.since).Truncate(time.Millisecond)
	d.since = d.since.Add(elapsed)
	return &run.Clock{Millis: elapsed.Milliseconds()}
}

func (d *driver) active(r *run.Run) time.Duration {
	if d.since.IsZero() {
		return r.Active
	}
	return r.Active + time.Since(d.since)
}

// admit says why an agent may not start a turn, or is nil.
func (d *driver) admit(r *run.Run, role run.Role, agent, step string) error {
	switch {
	case r.Cancelled != nil:
		return unfinished(r)
	case d.halt != nil:
		return d.halt
	case d.held[agent]:
		return d.errHeld(agent)
	case role != run.Planner && !r.Approved():
		return problem.New(problem.Paused, "the plan needs approval")
	}
	need := r.Ops + 1
	if role != run.Reviewer {
		need += r.Reserved(step)
	}
	if role == run.Worker && step != "" {
		need++ // its review
	}
	if role != run.Planner && need > r.MaxOps() {
		more := max(need, 2*r.MaxOps(), r.Contract.NeededOps())
		return d.spent(fmt.Sprintf("going on would take at least %s, reviews included, and the limit is %d", text.Count(need, "operation"), r.MaxOps()), "--max-ops", strconv.Itoa(more))
	}
	return d.exhausted(r, role, false)
}

// exhausted says which of the budgets of tokens and time a role has run out of, or is nil.
// A turn that is ending has paid for its answer, so tokens do not cut it short.
func (d *driver) exhausted(r *run.Run, role run.Role, ending bool) error {
	b, share := r.Contract.Budget, int64(100)
	if role == run.Worker && !r.Contract.InPlace {
		share = workerStop
	}
	if b.Tokens > 0 && !ending && r.Tokens*100 >= b.Tokens*share {
		used := fmt.Sprintf("%s of %s tokens are used", text.Tokens(r.Tokens), text.Tokens(b.Tokens))
		return d.spent(used, "--max-tokens", strconv.FormatInt(2*max(b.Tokens, r.Tokens), 10))
	}
	return d.outOfTime(r, share)
}

func (d *driver) outOfTime(r *run.Run, share int64) error {
	b := r.Contract.Budget
	if active := d.active(r); active.Milliseconds()*100 >= b.Millis*share {
		used := fmt.Sprintf("%s of %s of active time is used", text.Duration(active), text.Duration(b.Time()))
		return d.spent(used, "--max-time", strconv.Itoa(int(2*max(b.Time(), active)/time.Minute)+1)+"m")
	}
	return nil
}

func (d *driver) spent(what, flag, more string) error {
	return localError{problem.New(problem.Paused, "the budget is spent: %s", what).Then("belay resume " + d.id + " " + flag + " " + more)}
}

// account interrupts turns that have run out of budget, and journals active time and warnings.
func (d *driver) account() error {
	var bodies []run.Body
	d.read(func(r *run.Run) {
		for _, turn := range d.turns {
			if err := d.exhausted(r, turn.role, turn.ending); err != nil {
				turn.cancel(err)
			}
		}
		if err := d.outOfTime(r, 100); err != nil && !r.Passed() {
			d.abort(err) // checks and setup too
		}
		b := r.Contract.Budget
		warn := func(name string, used, limit int64) {
			if limit > 0 && used*100 >= limit*warnAt && !d.warned[name] && r.Approved() {
				d.warned[name] = true
				bodies = append(bodies, &run.Noted{Warning: true, Text: fmt.Sprintf("%d%% of the budget of %s is used", min(100, used*100/limit), name)})
			}
		}
		if b.OpsFixed {
			warn("operations", int64(r.Ops), int64(r.MaxOps()))
		}
		warn("tokens", r.Tokens, b.Tokens)
		warn("active time", d.active(r).Milliseconds(), b.Millis)
		if !d.since.IsZero() && time.Since(d.since) >= clockEvery {
			bodies = append(bodies, d.clock())
		}
	})
	if len(bodies) == 0 {
		return nil
	}
	return d.record(bodies...)
}
