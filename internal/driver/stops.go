package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// errRestarted interrupts a turn that a person wants started afresh.
var errRestarted = errors.New("it was restarted")

// localError stops only one step or agent. Any other error halts the whole run.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// IsLocal reports whether an error stops only one step or agent.
func IsLocal(err error) bool {
	_, local := errors.AsType[localError](err)
	return local
}

// AtBound is a stop that the command asked for, and so no failure.
func AtBound(format string, args ...any) error { return problem.New(0, format, args...) }

// StoppedError is an agent that a person stopped.
type StoppedError struct{ agent string }

func (e *StoppedError) Error() string { return fmt.Sprintf("agent %q was stopped", e.agent) }

// stopFor names the cause of an end to driving, and the commands that go on from it.
func (d *Driver) stopFor(cause error) *run.Stopped {
	if cause == nil {
		return &run.Stopped{}
	}
	stop := &run.Stopped{Exit: problem.KindOf(cause)}
	stop.Reason, stop.Next = problem.Parts(cause)
	if errors.Is(cause, context.Canceled) {
		stop.Exit, stop.Reason = problem.Interrupted, "it was interrupted"
	}
	if fault, ok := errors.AsType[*agent.Fault](cause); ok {
		stop.ResetsAt = fault.ResetsAt
	}
	stop.Reason = d.redactor.String(stop.Reason)
	stop.Next = slices.DeleteFunc(slices.Clone(stop.Next), func(command string) bool { return command == "belay resume" }) // It is added below with the run's id.
	d.ledger.Read(func(r *run.Run) {
		if stop.Exit == problem.Usage && r.Ops > 0 {
			stop.Exit = problem.Paused // The exit code for bad usage promises that no agent has worked.
		}
		mentioned := strings.Contains(strings.Join(stop.Next, " "), d.ledger.ID)
		if !mentioned && r.Cancelled == nil && stop.Exit != problem.Blocked {
			stop.Next = append(stop.Next, d.command("resume"))
		}
	})
	return stop
}

// explainFullDisk names a full disk as the cause of whatever broke. Git and Codex say so only in words.
func explainFullDisk(err error) error {
	if err == nil || problem.KindOf(err) != problem.Broken || !strings.Contains(strings.ToLower(err.Error()), "no space left on device") {
		return err
	}
	cause, _ := problem.Parts(err)
	return problem.New(problem.Broken, "a disk is full; free some space, and then resume\n%s", cause)
}

// serviceError gives the error to show for a turn that could not run.
func (d *Driver) serviceError(start run.TurnStarted, fault *agent.Fault) error {
	resume, logs := d.command("resume"), d.command("logs")+" --agent "+start.Agent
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
		return localError{problem.New(problem.Paused, "step %q waits for an integration: %w", start.Step, brief).Then("belay integrations check", resume)}
	case agent.Transient:
		return problem.New(problem.Paused, "the model service is not answering: %w", brief).Then(logs, resume)
	}
	return localError{problem.New(problem.Paused, "the model service refused the request of %s: %w", start.Agent, brief).Then(logs, resume)}
}

// HeldSteps names the steps that are blocked or wait for a person, or is nil if there are none.
func HeldSteps(r *run.Run, steps []*run.Step) error {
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

func errStopped(agent string) error {
	return localError{problem.New(problem.Paused, "%w", &StoppedError{agent})}
}

// explainStepError adds the commands to type next to an error that stops only one step. It leaves other errors as they are.
func (d *Driver) explainStepError(step string, err error) error {
	if unrunnable, ok := errors.AsType[*attempt.UnrunnableError](err); ok {
		cause, _ := problem.Parts(unrunnable.Cause)
		return localError{problem.New(problem.Usage, "%s", cause).Then(d.command("plan edit"), d.command("resume"))}
	}
	blocked, ok := errors.AsType[*cleanroom.ObstacleError](err)
	if !ok {
		return err
	}
	cause, remedies := problem.Parts(cleanroom.Explain(err, d.contract.Sandbox, d.command("resume")))
	name, retry := fmt.Sprintf("step %q", step), d.command("retry")+" --step "+step
	old := blocked.Result.Obstacle.Kind == run.OldFailures
	if old && blocked.Result.Tests.Unacceptable != "" {
		cause += ". --known-failures cannot accept them, as " + blocked.Result.Tests.Unacceptable
		remedies = []string{d.command("plan edit")}
	}
	switch {
	case step == run.FinalID:
		name = "the final gate"
	case old:
		cause += ". A retry has the worker fix them"
		remedies = append(remedies, retry)
	default:
		cause += ". If the change is the cause, " + retry + " has it repaired"
	}
	return localError{problem.New(problem.Paused, "%s waits, with no repair spent: %s", name, cause).
		Then(append(remedies, d.command("logs")+" --step "+step)...)}
}
