package engine

import (
	"context"
	"errors"
	"slices"

	"belay/internal/agent"
	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/prompt"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/sandbox"
)

// newEnv prepares worktrees under some terms. logs is the directory for output; "" keeps none.
func (e *Engine) newEnv(ctx context.Context, terms cleanroom.Terms, logs string, redactor *redact.Redactor) (*cleanroom.Env, error) {
	return e.host.Env(ctx, terms, cleanroom.Output{Logs: logs, Redactor: redactor, Started: func(p cleanroom.Progress) {
		kind := Checking
		if p.Setup {
			kind = Setup
		}
		e.tell(Update{Agent: p.Who, Activity: agent.Activity{Kind: kind, Text: p.Command}})
	}})
}

// probe proves that the sandbox confines, and says what it found.
func (e *Engine) probe(ctx context.Context, settings config.Sandbox) (sandbox.Report, error) {
	_, report, err := e.host.Confiner(ctx, settings)
	return report, err
}

// surroundings describes a sandbox to the agent in it.
func (d *driver) surroundings(p sandbox.Policy, setUp bool) prompt.Surroundings {
	return prompt.Surroundings{
		Confined: !p.Off, Network: p.Network, Ports: config.PortNames(p.Ports), Readable: p.Readable, Writable: p.Writable,
		HasSetup: len(d.c.Setup) > 0, SetUp: setUp,
	}
}

// newReader prepares a thread that reads the tip as it is now. done ends it.
func (d *driver) newReader(ctx context.Context, pool *cleanroom.ReaderPool, who string, role run.Role, model config.Model) (talk *conversation, done func(), err error) {
	tip := d.tip()
	skills, err := d.skillsAt(ctx, d.c.Base, tip)
	if err != nil {
		return nil, nil, err
	}
	seat, release, err := pool.Acquire(ctx, who, tip)
	if err != nil {
		return nil, nil, err
	}
	if talk, err = d.converseAs(ctx, role, agent.Spec{Sandbox: seat.Policy, Model: model, Skills: skills}, seat.SetUp); err != nil {
		release()
		return nil, nil, err
	}
	return talk, func() { talk.close(); release() }, nil
}

// checkIn runs checks in a clean room, reusing the run's earlier results.
// If the sandbox made one fail, the results come with an *obstacleError.
func (d *driver) checkIn(ctx context.Context, room *cleanroom.Room, on cleanroom.Subject, checks []plan.Check) (run.Results, error) {
	results, err := room.Check(ctx, on, checks, d.earlierResults(on, checks))
	if failure := results.Failure(); failure != nil && failure.Obstacle != nil && !cleanroom.NeedsBase(*failure) {
		return results, &obstacleError{*failure}
	}
	return results, err
}

func (d *driver) earlierResults(on cleanroom.Subject, checks []plan.Check) (earlier run.Results) {
	d.read(func(r *run.Run) {
		for _, c := range checks {
			if result, ok := r.Results[d.env.Key(on, c.Run)]; ok {
				earlier = append(earlier, result)
			}
		}
	})
	return earlier
}

// obstacleError is a command that the sandbox made fail. It is no verdict on a change, and costs no repair.
type obstacleError struct{ result run.CheckResult }

func (e *obstacleError) Error() string { return e.result.Fault() }

// explainSandbox gives a failure of setup on the base, or an obstacle, its exit
// code and remedy. again is the command to repeat, and any other error stays as it is.
func explainSandbox(err error, settings config.Sandbox, again string) error {
	if failed, ok := errors.AsType[*cleanroom.SetupError](err); ok && asProblem(err) == nil {
		if failed.Result.Obstacle != nil {
			return problem.New(problem.Paused, "%w", failed).Then(remedies(*failed.Result.Obstacle, settings, again)...)
		}
		return problem.New(problem.Broken, "%w\nMend the cause, or change `setup` in belay.toml; `setup = []` runs none.", failed)
	}
	if blocked, ok := errors.AsType[*obstacleError](err); ok && asProblem(err) == nil {
		return problem.New(problem.Paused, "%w", blocked).Then(remedies(*blocked.result.Obstacle, settings, again)...)
	}
	return err
}

// remedies are the commands that remove an obstacle, and then go on with again.
func remedies(o run.Obstacle, settings config.Sandbox, again string) []string {
	set := func(key string, values ...string) []string {
		command := "belay config set --local " + key
		for _, value := range values {
			command += " " + shellWord(value)
		}
		return []string{command + " && " + again}
	}
	switch o.Kind {
	case run.NeedsPort:
		return []string{again + " --port " + o.Name}
	case run.NeedsRead:
		return set("sandbox.readable", append(slices.Clip(settings.Readable), o.Name)...)
	case run.NeedsWrite:
		return set("sandbox.writable", append(slices.Clip(settings.Writable), o.Name)...)
	case run.NeedsSocket:
		return set("sandbox.unix_sockets", "true")
	case run.NeedsCopy:
		return []string{"echo " + shellWord("/"+o.Name) + " >> .worktreeinclude && " + again}
	}
	return nil
}
