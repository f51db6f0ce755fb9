package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"belay/internal/cleanroom"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/text"
)

// checkVitals runs setup and the checks on HEAD, as a run would. It calls no model.
func (e *Engine) checkVitals(ctx context.Context, q DoctorQuery) []Vital {
	if e.Repo == nil {
		return []Vital{ailing("checks", ErrNoRepository, "git init")}
	}
	c, checks, err := e.headContract(ctx, q)
	if err != nil {
		return []Vital{ailing("checks", err)}
	}
	env, err := e.newEnv(ctx, cleanroom.TermsOf(c), "", e.newRedactor(c))
	if err != nil {
		return []Vital{skipped("checks", "they need the sandbox")}
	}
	again := "belay doctor --checks"
	for _, command := range q.Commands {
		again += flagWith("--check", command)
	}
	again += Terms{Ports: q.Ports}.portFlags()
	room, on := env.NewRoom("doctor"), cleanroom.Subject{Commit: c.Base, Base: c.Base}
	defer room.Release()
	if err := room.SetUp(ctx, on); err != nil {
		return []Vital{ailing("setup", explainSandbox(err, c.Sandbox, again)), skipped("checks", "they need setup")}
	}
	vitals := []Vital{fine("setup", "%s", cmp.Or(strings.Join(detect.Labels(c.Setup), "; "), "none is needed"))}
	if len(checks) == 0 {
		return append(vitals, fine("checks", "none is set, and none was found").warns(`belay config set checks "COMMAND"`))
	}
	results, err := room.Check(ctx, on, checks, nil)
	if err != nil {
		return append(vitals, ailing("checks", err))
	}
	for _, result := range results {
		v := fine("check", "%s passed in %s", text.Line(result.Command), text.Duration(time.Duration(result.Millis)*time.Millisecond))
		if !result.Passed {
			v = ailing("check", fmt.Errorf("%s\n%s", result.Fault(), strings.TrimSpace(text.Block(text.Tail(result.Tail, 2000)))))
		}
		if result.Obstacle != nil {
			v.Fix = remedies(*result.Obstacle, c.Sandbox, again)
		}
		vitals = append(vitals, v)
	}
	return vitals
}

// headContract gives the terms that a run from HEAD would have, and its checks:
// those that were given, or else those in the settings, or else those that the project's files imply.
func (e *Engine) headContract(ctx context.Context, q DoctorQuery) (c run.Contract, checks []plan.Check, err error) {
	head, err := e.Repo.Head(ctx)
	if err != nil {
		return c, nil, err
	}
	c.Base = head.Commit
	base, err := e.survey(ctx, c.Base)
	if err != nil {
		return c, nil, err
	}
	switch {
	case len(q.Commands) > 0:
		checks = plan.ChecksIn(e.Repo.Prefix, q.Commands)
	case len(e.Settings.Checks) > 0:
		checks = plan.ChecksIn("", e.Settings.Checks)
	default:
		checks = plan.ChecksIn("", detect.Checks(base.files))
	}
	setup := proposal.FindSetup(base.files, e.Repo.Root, proposal.SetupRequest{Checks: checks, Own: e.Settings.Setup})
	c.Setup, c.Downloads, c.Dependencies = setup.Commands, setup.Downloads, setup.Dependencies
	if c.Copy, err = e.pool.Copied(ctx, e.Settings.Copy); err != nil {
		return c, nil, err
	}
	return c, checks, Terms{Ports: q.Ports}.applySandbox(&c, e.Settings.Sandbox)
}
