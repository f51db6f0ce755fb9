package cleanroom

import (
	"errors"
	"slices"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// ObstacleError is a command that failed for an Obstacle. It is no verdict on a change, and costs no repair.
type ObstacleError struct{ Result run.CheckResult }

func (e *ObstacleError) Error() string { return e.Result.Fault() }

// Obstructed gives an *ObstacleError if results end in a failure that is the sandbox's doing, whatever the base does.
func Obstructed(results run.Results) error {
	if failure := results.Failure(); failure != nil && failure.Obstacle != nil && !NeedsBase(*failure) {
		return &ObstacleError{*failure}
	}
	return nil
}

// Explain gives a *SetupError or an *ObstacleError its exit code and remedy. again
// is the command to repeat afterwards. Any other error stays as it is.
func Explain(err error, settings config.Sandbox, again string) error {
	if problem.As(err) != nil {
		return err
	}
	if failed, ok := errors.AsType[*SetupError](err); ok && failed.Result.Obstacle != nil {
		return problem.New(problem.Paused, "%w", failed).Then(Remedies(*failed.Result.Obstacle, settings, again)...)
	} else if ok {
		return problem.New(problem.Broken, "%w\nMend the cause, or change `setup` in belay.toml; `setup = []` runs none.", failed)
	}
	if blocked, ok := errors.AsType[*ObstacleError](err); ok {
		return problem.New(problem.Paused, "%w", blocked).Then(Remedies(*blocked.Result.Obstacle, settings, again)...)
	}
	return err
}

// Remedies are the commands that remove an obstacle, and then go on with again.
func Remedies(o run.Obstacle, settings config.Sandbox, again string) []string {
	set := func(key string, values ...string) []string {
		command := "belay config set --local " + key
		for _, value := range values {
			command += " " + text.ShellWord(value)
		}
		return []string{command + " && " + again}
	}
	switch o.Kind {
	case run.Killed, run.DiskFull, run.WorktreeGone, run.SharedState:
		return []string{again}
	case run.OldFailures:
		return []string{again + " --known-failures"}
	case run.NeedsPort:
		return []string{again + " --port " + o.Name}
	case run.NeedsRead:
		return set("sandbox.readable", append(slices.Clip(settings.Readable), o.Name)...)
	case run.NeedsWrite:
		return set("sandbox.writable", append(slices.Clip(settings.Writable), o.Name)...)
	case run.NeedsSocket:
		return set("sandbox.unix_sockets", "true")
	case run.NeedsCopy:
		return []string{"echo " + text.ShellWord("/"+o.Name) + " >> .worktreeinclude && " + again}
	}
	return nil
}

// Activity gives the start of a command in the form of an agent's activity.
func (p Progress) Activity() agent.Activity {
	if p.Setup {
		return agent.Activity{Kind: agent.SettingUp, Text: p.Command}
	}
	return agent.Activity{Kind: agent.Checking, Text: p.Command}
}
