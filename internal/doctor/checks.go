package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/proposal"
	"belay/internal/run"
	"belay/internal/text"
)

// projectChecks runs setup and the checks on HEAD, as a run would. It calls no model.
func (d *Doctor) projectChecks(ctx context.Context, q Query) []Check {
	if d.Repo == nil {
		return []Check{failed("checks", git.ErrNoRepository, "git init")}
	}
	c, checks, err := d.headContract(ctx, q)
	if err != nil {
		return []Check{failed("checks", err)}
	}
	env, err := d.Rooms.Env(ctx, cleanroom.TermsOf(c), cleanroom.Output{Redactor: d.Secrets.Redactor(c.Base, c.Copy), Started: d.Started})
	if err != nil {
		return []Check{skipped("checks", "they need the sandbox")}
	}
	again := "belay doctor --checks"
	for _, command := range q.Commands {
		again += text.Flag("--check", command)
	}
	again += proposal.Terms{Ports: q.Ports}.PortFlags()
	room, on := env.NewRoom("doctor"), cleanroom.Subject{Commit: c.Base, Base: c.Base}
	defer room.Release()
	if err := room.SetUp(ctx, on); err != nil {
		return []Check{failed("setup", cleanroom.Explain(err, c.Sandbox, again)), skipped("checks", "they need setup")}
	}
	found := []Check{passed("setup", "%s", cmp.Or(strings.Join(detect.Labels(c.Setup), "; "), "none is needed"))}
	if len(checks) == 0 {
		return append(found, passed("checks", "none is set, and none was found").warns(`belay config set checks "COMMAND"`))
	}
	results, err := room.Check(ctx, on, checks, nil)
	if err != nil {
		return append(found, failed("checks", err))
	}
	for _, result := range results {
		check := passed("check", "%s passed in %s", text.Line(result.Command), text.Millis(result.Millis))
		if !result.Passed {
			check = failed("check", fmt.Errorf("%s\n%s", result.Fault(), strings.TrimSpace(text.Block(text.Tail(result.Tail, 2000)))))
		}
		if result.Obstacle != nil {
			check.Fix = cleanroom.Remedies(*result.Obstacle, c.Sandbox, again)
		}
		found = append(found, check)
	}
	return found
}

// headContract gives the terms that a run from HEAD would have, and its checks:
// those that were given, or else those in the settings, or else those that the project's files imply.
func (d *Doctor) headContract(ctx context.Context, q Query) (c run.Contract, checks []plan.Check, err error) {
	head, err := d.Repo.Head(ctx)
	if err != nil {
		return c, nil, err
	}
	c.Base = head.Commit
	base, err := d.Commits.Get(ctx, c.Base)
	if err != nil {
		return c, nil, err
	}
	switch {
	case len(q.Commands) > 0:
		checks = plan.ChecksIn(d.Repo.Prefix, q.Commands)
	case len(d.Settings.Checks) > 0:
		checks = plan.ChecksIn("", d.Settings.Checks)
	default:
		checks = plan.ChecksIn("", detect.Checks(base.Files))
	}
	setup := proposal.FindSetup(base.Files, d.Repo.Root, proposal.SetupRequest{Checks: checks, Own: d.Settings.Setup})
	c.Setup, c.Downloads, c.Dependencies = setup.Commands, setup.Downloads, setup.Dependencies
	if c.Copy, err = d.Pool.Copied(ctx, d.Settings.Copy); err != nil {
		return c, nil, err
	}
	return c, checks, proposal.Terms{Ports: q.Ports}.ApplySandbox(&c, d.Settings.Sandbox)
}
