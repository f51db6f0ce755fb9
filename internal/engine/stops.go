package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// errAgain interrupts a turn that a person wants started afresh.
var errAgain = errors.New("it was restarted")

// localError holds one step or agent. Any other error halts the whole run.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

func isLocal(err error) bool {
	_, local := errors.AsType[localError](err)
	return local
}

// bound is a stop that the command asked for, and so no failure.
func bound(format string, args ...any) error { return problem.New(0, format, args...) }

// heldError is an agent that a person stopped.
type heldError struct{ agent string }

func (e *heldError) Error() string { return fmt.Sprintf("agent %q was stopped", e.agent) }

func (d *driver) errHeld(agent string) error {
	return localError{problem.New(problem.Paused, "%w", &heldError{agent})}
}

// stopFor names the cause of an end to driving, and the commands that go on from it.
func (d *driver) stopFor(cause error) *run.Stopped {
	if cause == nil {
		return &run.Stopped{}
	}
	stop := &run.Stopped{Exit: problem.KindOf(cause)}
	stop.Reason, stop.Next = parts(cause)
	if errors.Is(cause, context.Canceled) {
		stop.Exit, stop.Reason = problem.Interrupted, "it was interrupted"
	}
	if fault, ok := errors.AsType[*agent.Fault](cause); ok {
		stop.ResetsAt = fault.ResetsAt
	}
	stop.Reason = d.redactor.String(stop.Reason)
	stop.Next = slices.DeleteFunc(slices.Clone(stop.Next), func(command string) bool { return command == "belay resume" }) // it is named in full below
	d.read(func(r *run.Run) {
		if stop.Exit == problem.Usage && r.Ops > 0 {
			stop.Exit = problem.Paused // bad usage is what is found before any agent works
		}
		mentioned := strings.Contains(strings.Join(stop.Next, " "), d.id)
		if !mentioned && r.Cancelled == nil && stop.Exit != problem.Blocked {
			stop.Next = append(stop.Next, "belay resume "+d.id)
		}
	})
	return stop
}

// blameDisk names a full disk as the cause of whatever broke. Git and Codex say so only in words.
func blameDisk(err error) error {
	if err == nil || problem.KindOf(err) != problem.Broken || !strings.Contains(strings.ToLower(err.Error()), "no space left on device") {
		return err
	}
	cause, _ := parts(err)
	return problem.New(problem.Broken, "a disk is full; free some space, and then resume\n%s", cause)
}

// serviceError words a turn that could not run.
func (d *driver) serviceError(j job, fault *agent.Fault) error {
	resume, logs := "belay resume "+d.id, "belay logs "+d.id+" --agent "+j.agent
	brief := &agent.Fault{Kind: fault.Kind, ResetsAt: fault.ResetsAt, Message: text.Clip(text.Line(fault.Message), 300)}
	switch fault.Kind {
	case agent.UsageLimit:
		if fault.ResetsAt.IsZero() {
			return problem.New(problem.Paused, "the usage limit is reached: %w", brief).Then(resume)
		}
		return problem.New(problem.Paused, "the usage limit is reached, and resets at %s: %w",
			fault.ResetsAt.Local().Format(time.DateTime+" MST"), brief).Then(resume+" --wait", resume)
	case agent.LoggedOut:
		return problem.New(problem.Paused, "the model service refused the login (%w); log in again, and then resume", brief).Then("codex login", resume)
	case agent.Integration:
		return localError{problem.New(problem.Paused, "step %q waits for an integration: %w", j.step, brief).Then("belay integrations check", resume)}
	case agent.Transient:
		return problem.New(problem.Paused, "the model service is not answering: %w", brief).Then(logs, resume)
	}
	return localError{problem.New(problem.Paused, "the model service refused the request of %s: %w", j.agent, brief).Then(logs, resume)}
}

// holdUp names the steps that are blocked or wait for a person, or is nil if there are none.
func holdUp(r *run.Run, steps []*run.Step) error {
	const most = 5
	var reasons, next []string
	kind := problem.Paused
	for _, s := range steps {
		why := r.Why(s)
		if why == "" {
			continue
		}
		if r.Next(s) == run.Block {
			kind = problem.Blocked
		}
		if reasons = append(reasons, why); len(reasons) <= most {
			next = append(next, r.Remedies(s)...)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	if len(reasons) > most {
		reasons = append(reasons[:most], fmt.Sprintf("and %d more steps", len(reasons)-most))
	}
	return problem.New(kind, "%s", strings.Join(reasons, "\n")).Then(next...)
}

// obstructed holds a step whose check the sandbox made fail, and names the remedy.
func (d *driver) obstructed(step string, err error) error {
	cause, next := parts(explainSandbox(err, d.c.Sandbox, "belay resume "+d.id))
	name, which := fmt.Sprintf("step %q", step), " "+d.id+" --step "+step
	next = append([]string{"belay logs" + which}, next...)
	if step == run.FinalID {
		name = "the final gate"
	} else {
		cause += ". If the change should not need that, belay retry" + which + " has it repaired"
	}
	return localError{problem.New(problem.Paused, "%s waits, with no repair spent: %s", name, cause).Then(next...)}
}
