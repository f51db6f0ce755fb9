package proposal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// occasion is why a contract's terms are being filled in.
type occasion uint8

const (
	drafting   occasion = iota
	replanning          // the plan is replaced, and will be approved anew
	resuming            // the working copy adds no required check
)

// fillRules holds a contract to the team's rules.
func (p *Proposer) fillRules(ctx context.Context, c *run.Contract, t Terms) error {
	if t.occasion != resuming || c.FollowUp != nil { // A follow-up starts from its parent's terms, perhaps on another base.
		if err := p.readRules(ctx, c, t.occasion); err != nil {
			return err
		}
	}
	if !requireChecks(c, t.occasion) || t.occasion != drafting {
		return nil
	}
	return p.FillSetup(ctx, c, p.Settings.Setup) // A required check may run in a project of its own.
}

// readRules takes the rules of the base commit, and adds those of the working copy and the user.
func (p *Proposer) readRules(ctx context.Context, c *run.Contract, why occasion) error {
	commit, err := p.committedBase(ctx, *c)
	if err != nil {
		return err
	}
	committed, err := p.TeamRules(ctx, commit)
	if err != nil {
		return err
	}
	c.Protected, c.Sensitive = union(c.Protected, committed.Protected), union(c.Sensitive, committed.Sensitive)
	if c.InPlace || c.ReadOnly() {
		return nil
	}
	if why == resuming {
		c.Rules.Required, err = RequiredChecks(slices.Concat(c.Rules.Commands(), committed.Required))
		return err
	}
	working, err := config.ReadTeamRules(p.Repo.Root)
	if err != nil {
		return err
	}
	c.Rules.Required, err = RequiredChecks(slices.Concat(committed.Required, working.Required, p.Settings.Required))
	return err
}

// committedBase is the contract's base or, if belay made that from uncommitted files, the commit beneath it.
func (p *Proposer) committedBase(ctx context.Context, c run.Contract) (git.Hash, error) {
	if len(c.Dirty) == 0 {
		return c.Base, nil
	}
	return p.Repo.Resolve(ctx, string(c.Base)+"^")
}

// TeamRules reads the belay.toml of a commit. A commit without one has no rules.
func (p *Proposer) TeamRules(ctx context.Context, commit git.Hash) (config.TeamRules, error) {
	info, err := p.Commits.Get(ctx, commit)
	if err != nil {
		return config.TeamRules{}, err
	}
	name := commit.Short() + ":" + config.RepoFileName
	data, err := info.Files.Read(config.RepoFileName)
	if err != nil && !errors.Is(err, git.ErrNotFound) {
		return config.TeamRules{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	rules, err := config.ParseTeamRules(name, data)
	if err != nil {
		return rules, problem.New(problem.Usage, "the team's rules come from a commit, and cannot be read: %w", err).Then("commit a corrected belay.toml")
	}
	return rules, nil
}

// RequiredChecks validates required commands, and spells them as a plan would, each once.
func RequiredChecks(commands []string) ([]plan.Check, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	const name = "required"
	p := plan.Plan{Goal: name, Steps: []plan.Step{{ID: name, Goal: name, Scope: []string{"."}, Checks: plan.ChecksIn("", commands)}}}
	if err := p.Normalize(); err != nil {
		return nil, problem.New(problem.Usage, "a required check in the settings is not valid: %w", err)
	}
	return p.Steps[0].Checks, nil
}

// requireChecks adds the required checks that the final gate would not run, and reports whether there were any.
// The only step of a new plan gets them as its own, so that its worker knows of them and can repair a failure.
func requireChecks(c *run.Contract, why occasion) bool {
	planned := plan.Commands(c.Plan.AllChecks())
	unplanned := func(command string) bool { return !slices.Contains(planned, command) }
	if c.Workflow == nil || slices.ContainsFunc(c.Rules.FinalOnly, unplanned) { // An edited script has brought its own list of checks.
		c.Rules.FinalOnly = nil
	}
	missing := slices.DeleteFunc(slices.Clone(c.Rules.Required), func(required plan.Check) bool { return !unplanned(required.Run) })
	switch {
	case len(missing) == 0 || c.ReadOnly():
		return false
	case why == drafting && len(c.Plan.Steps) == 1 && !c.Plan.Steps[0].Prove: // A proof is about the step's own checks.
		step := c.Plan.Steps[0]
		step.Checks = slices.Concat(step.Checks, missing)
		c.Plan.Steps = []plan.Step{step}
	default:
		c.Plan.Checks = slices.Concat(c.Plan.Checks, missing)
		if c.Workflow != nil {
			c.Rules.FinalOnly = union(c.Rules.FinalOnly, plan.Commands(missing))
		}
	}
	return true
}
