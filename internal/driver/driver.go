// Package driver carries a run on for as long as one command lasts. For each step it
// asks run.Next what is needed, has an executor do that, and journals the result.
package driver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/consent"
	"belay/internal/ctxutil"
	"belay/internal/landing"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/redact"
	"belay/internal/remote"
	"belay/internal/run"
	"belay/internal/runstore"
)

// Config is what a Driver works with.
type Config struct {
	Store    *runstore.Store
	Machine  attempt.Machine
	Proposer *proposal.Proposer
	Consent  consent.Source // only its standing consent is used: a driver asks nothing
	Backoff  time.Duration  // before the first retry of a turn that could not run

	// Executor carries out attempts. If it is nil, they run on this machine.
	Executor attempt.Executor
	// RunWorkflow runs the script of a run that has one.
	RunWorkflow func(context.Context, *Driver) error
	// Observe is called with what an agent, a setup or a check does. It must not block.
	Observe func(who string, a agent.Activity)
}

// Driver holds a run's lock, and carries the run on.
type Driver struct {
	config   Config
	ledger   *runstore.Ledger
	bounds   run.Bounds
	control  *control
	meter    *meter
	slots    *slots
	local    *attempt.Local
	executor attempt.Executor

	gated atomic.Int64 // how many steps this command has gated
	// gaveUpPlace has the id of each running step that waits for its landing,
	// and so no longer counts against the limit on parallel steps.
	gaveUpPlace sync.Map

	// These follow the contract. They change only while no step is under way.
	contract run.Contract
	terms    attempt.Terms
	redactor *redact.Redactor
	chains   map[string]int // as chainLengths gives them
	lander   lander
	trains   *landing.Lander // the same as lander, except in a follow-up, where lander wraps it
}

// lander puts a run's reviewed work on its branch, and that branch on the user's.
type lander interface {
	Land(ctx context.Context, step run.Step) error
	Merge(ctx context.Context) error
}

// Drive takes the run's lock, calls work, and journals why that ended. by says how the user consented.
func Drive(ctx context.Context, config Config, ledger *runstore.Ledger, by string, bounds run.Bounds, work func(context.Context, *Driver) error) error {
	unlock, err := ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	logs := config.Store.LogDir(ledger.ID)
	if err := os.MkdirAll(logs, 0o700); err != nil {
		return fmt.Errorf("cannot make a directory for the run's logs: %w", err)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d := &Driver{config: config, ledger: ledger, bounds: bounds, control: newControl(abort), meter: newMeter(), executor: config.Executor}
	if err := ledger.CatchUp(); err != nil { // A request to pause or stop from before the lock was for an earlier driver.
		return err
	}
	d.slots = &slots{free: jobs(ledger.Contract(), bounds)}
	config.Machine.SpareSlot = d.slots.tryTake
	if ledger.Contract().Runners.InUse() {
		config.Machine.ChecksElsewhere = remote.Takes(config.Machine.Repo)
	}
	d.local = attempt.NewLocal(config.Machine, logs, func(p cleanroom.Progress) { config.Observe(p.Who, p.Activity()) })
	defer d.local.Close()
	if d.executor == nil {
		d.executor = d.local
	}
	if ledger.Contract().Runners.InUse() {
		defer d.useRunners(logs).Close()
	}
	if f := ledger.Contract().FollowUp; f != nil {
		d.executor = &followUpExecutor{next: d.executor, repo: config.Machine.Repo, base: ledger.Contract().Base, followUp: f}
	}
	ledger.SetDriven(d.control.onExternalEvent)
	defer ledger.SetDriven(nil)
	err = ledger.Decide(func(r *run.Run) ([]run.Body, error) {
		if r.Cancelled != nil {
			return nil, r.RequireOpen()
		}
		return []run.Body{&run.Started{PID: os.Getpid(), By: by}}, nil
	})
	if err != nil {
		return err
	}
	d.adoptContract()

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() { d.watch(watching) })
	err = ctxutil.CauseOr(ctx, work(ctx, d))
	stopWatching()
	watcher.Wait()
	slog.Debug("driving ended", "run", ledger.ID, "error", err)
	return d.finish(err)
}

// adoptContract takes on the run's contract as it now is. No step may be under way.
func (d *Driver) adoptContract() {
	d.ledger.Read(func(r *run.Run) { d.contract, d.terms = r.Contract, attempt.TermsOf(r.Contract, r.Approved()) })
	d.redactor = d.config.Machine.Secrets.Redactor(d.contract.Base, d.contract.Copy)
	d.chains = chainLengths(d.contract.Plan)
	ordinary := landing.New(landing.Config{
		Repo: d.config.Machine.Repo, Store: d.config.Store, Ledger: d.ledger, Contract: d.contract, Redactor: d.redactor,
		Check: d.recheck(false), CheckApart: d.recheck(true), OnWait: d.givePlaceUp, Paused: d.control.paused,
		IsAwaited: func(step string) bool { return d.contract.Workflow != nil || d.chains[step] > 0 },
	})
	d.lander, d.trains = ordinary, ordinary
	if d.contract.FollowUp != nil {
		d.lander = landing.ForFollowUp(ordinary)
	}
}

// Ledger is the run's state and journal.
func (d *Driver) Ledger() *runstore.Ledger { return d.ledger }

// Contract is the contract that the driver works under.
func (d *Driver) Contract() run.Contract { return d.contract }

// Bounds limit this command's driving.
func (d *Driver) Bounds() run.Bounds { return d.bounds }

// Redactor knows the run's secrets.
func (d *Driver) Redactor() *redact.Redactor { return d.redactor }

// finish journals the end of driving, and gives the command's error.
func (d *Driver) finish(cause error) error {
	cause = explainFullDisk(cleanroom.Explain(cause, d.contract.Sandbox, d.command("resume")))
	stop := d.stopFor(cause)
	if f := d.contract.FollowUp; f != nil && f.NoWorker {
		stop.Next = withoutRetry(stop.Next, f)
	}
	err := d.ledger.Decide(func(*run.Run) ([]run.Body, error) {
		if (stop.Exit == problem.Paused || stop.Exit == problem.Blocked) && d.control.takeAnswer() {
			// An answer has just arrived, so the reason for the stop may no longer hold.
			return []run.Body{d.meter.tick(), &run.Stopped{Exit: problem.Paused}}, nil
		}
		return []run.Body{d.meter.tick(), stop}, nil
	})
	if stop.Exit == 0 {
		return err
	}
	return &problem.Error{Kind: stop.Exit, Cause: redactedError{stop.Reason, cause}, Next: stop.Next}
}

// redactedError has the redacted message that was journaled, and unwraps to the original error.
type redactedError struct {
	reason string
	cause  error
}

func (e redactedError) Error() string { return e.reason }
func (e redactedError) Unwrap() error { return e.cause }

// command is a belay command for this run.
func (d *Driver) command(verb string) string { return "belay " + verb + " " + d.ledger.ID }

// watch reads what other processes append, and enforces the budget.
func (d *Driver) watch(ctx context.Context) {
	ticker := time.NewTicker(runstore.PollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := errors.Join(d.ledger.CatchUp(), d.enforceBudget()); err != nil {
			d.control.abort(err)
			return
		}
	}
}
