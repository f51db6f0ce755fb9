package proposal

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/pattern"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// inherit drafts a follow-up under the terms of its parent. goal is its step's, and onto its target.
func (p *Proposer) inherit(ctx context.Context, req FollowUp, f *run.FollowUp, goal string, base git.Hash, onto string) (*run.Created, error) {
	parent := req.Parent
	f.Parent, f.Amendments = parent.ID, p.amendmentsOf(parent)
	f.FromDirty = f.Kind != run.Gating && parent.Contract.HasUncommitted()
	if err := p.listCommits(ctx, f); err != nil {
		return nil, err
	}
	if err := p.Repo.Identity(ctx); err != nil {
		return nil, err
	}
	var err error
	if f.UnlistedManifests, err = p.unlistedManifests(ctx, parent); err != nil {
		return nil, err
	}
	c := parent.Contract
	c.Base, c.FollowUp, c.Dirty, c.Workflow, c.Given = base, f, nil, nil, plan.Step{}
	c.Plan = inheritedPlan(parent)
	step := &c.Plan.Steps[0]
	step.ID, step.Goal = f.Step(), goal
	if f.Kind == run.Gating {
		c.Plan.Goal = goal
	}
	if err := p.addFlags(step, req.Request); err != nil {
		return nil, err
	}
	if err := p.admitConflicts(ctx, &c, req.Capped); err != nil {
		return nil, err
	}
	if err := c.Plan.Normalize(); err != nil {
		return nil, err
	}
	if c, err = p.inheritTerms(ctx, c, req); err != nil {
		return nil, err
	}
	if _, err := p.examine(ctx, &c); err != nil {
		return nil, err
	}
	return &run.Created{Belay: install.Version, Branch: parent.Branch, Onto: onto, Contract: c, Digest: c.Digest()}, p.vetChecks(c)
}

// unlistedManifests gives the manifests and lock files on a run's branch that it downloaded nothing for. A follow-up must not either.
func (p *Proposer) unlistedManifests(ctx context.Context, r *run.Run) (paths []string, err error) {
	c := r.Contract
	if len(c.ListedManifests()) > 0 || slices.ContainsFunc(r.Steps, func(s *run.Step) bool { return s.Network }) {
		return nil, nil
	}
	start := c.Base
	if c.FollowUp != nil {
		start, paths = c.FollowUp.Start, c.FollowUp.UnlistedManifests
	}
	changes, err := p.Repo.Changes(ctx, start, r.Tip())
	for _, change := range changes {
		if detect.IsManifest(change.Path) {
			paths = union(paths, []string{change.Path})
		}
	}
	return paths, err
}

// inheritTerms brings the parent's terms up to date with the settings and the caller's choices.
func (p *Proposer) inheritTerms(ctx context.Context, c run.Contract, req FollowUp) (_ run.Contract, err error) {
	old := req.Parent.Contract
	if f := old.FollowUp; f != nil && f.NoWorker && !req.Capped {
		profile, err := config.ProfileNamed(c.Budget.Profile)
		if err != nil {
			return c, err
		}
		c.Budget.Repairs = profile.Repairs // The parent had none only because it had no worker.
	}
	c.Budget.OpsFixed = false
	if c.Isolation.Confiner == "" { // A run from 0.1.0 keeps its old terms, but one that follows it is new.
		if c.Isolation, err = p.probe(ctx, p.Settings.Sandbox); err != nil {
			return c, err
		}
	}
	if c, err = p.Reconsider(ctx, c, req.Request.Terms); err != nil {
		return c, err
	}
	if step := &c.Plan.Steps[0]; !step.Prove { // The step gets the checks that the base requires, so that its worker can repair them.
		step.Checks, c.Plan.Checks = c.Plan.AllChecks(), nil
	}
	if err := p.ChooseModels(ctx, &c, Terms{}, false); err != nil { // The parent's steps are gone, and their models with them.
		return c, err
	}
	if !c.Budget.OpsFixed {
		c.Budget.Ops = c.NeededOps()
	}
	if !req.Capped {
		return c, nil
	}
	c.Budget = cappedBudget(c.Budget, old.Budget)
	return c, requireSameReach(c, old, req.Parent.ID)
}

// cappedBudget is b, with nothing above limit.
func cappedBudget(b, limit run.Budget) run.Budget {
	b.Repairs, b.Parallel, b.Ops, b.Millis = min(b.Repairs, limit.Repairs), min(b.Parallel, limit.Parallel), min(b.Ops, limit.Ops), min(b.Millis, limit.Millis)
	if limit.Tokens > 0 {
		b.Tokens = min(cmp.Or(b.Tokens, limit.Tokens), limit.Tokens)
	}
	return b
}

// requireSameReach refuses terms under which commands could reach more, or code would go elsewhere, than was approved for the parent.
func requireSameReach(c, parent run.Contract, id string) error {
	approved := c
	approved.Sandbox, approved.Setup, approved.Copy, approved.Dependencies = parent.Sandbox, parent.Setup, parent.Copy, parent.Dependencies
	approved.Backend.Name, approved.Backend.Provider = parent.Backend.Name, parent.Backend.Provider
	approved.ReviewBackend.Name, approved.ReviewBackend.Provider = parent.ReviewBackend.Name, parent.ReviewBackend.Provider
	approved.Tests = parent.Tests
	approved.Agents.Also = slices.DeleteFunc(slices.Clone(c.Agents.Also), func(judge run.Judge) bool {
		return !slices.ContainsFunc(parent.Agents.Also, func(old run.Judge) bool {
			return old.Backend.Name == judge.Backend.Name && old.Backend.Provider == judge.Backend.Provider
		})
	})
	approved.Isolation.HostLoopback = c.Isolation.HostLoopback && parent.Isolation.HostLoopback
	if approved.Digest() == c.Digest() {
		return nil
	}
	return problem.New(problem.Paused, "the terms have changed since run %s was approved (%s), and that needs your own approval",
		id, text.List(c.ChangesFrom(approved), 5)).Then(byHand(c.FollowUp))
}

// byHand is the command with which a person starts the same kind of follow-up.
func byHand(f *run.FollowUp) string {
	if f.Kind == run.Amending {
		return "belay amend " + f.Parent + " TEXT"
	}
	return "belay rebase " + f.Parent
}

// inheritedPlan merges a finished run's gated steps into one. Its scope is all of theirs. In all else it is as strict as the strictest.
func inheritedPlan(parent *run.Run) plan.Plan {
	whole := plan.Plan{Goal: parent.Contract.Plan.Goal, Done: slices.Clone(parent.Contract.Plan.Done)}
	merged := plan.Step{Checks: parent.ChecksFor(parent.Final, parent.Tip()), Network: true}
	var steps []plan.Step
	for _, g := range parent.Gates {
		steps = append(steps, parent.Step(g.Step).Step)
	}
	strictness := []plan.TestPolicy{"", plan.TestsAllow, plan.TestsAsk, plan.TestsAddOnly, plan.TestsNever}
	for i, s := range steps {
		merged.Scope, whole.Done = union(merged.Scope, s.Scope), union(whole.Done, s.Done)
		merged.Network, merged.Human = merged.Network && s.Network, merged.Human || s.Human || s.Tests == plan.TestsAsk && len(steps) > 1
		if slices.Index(strictness, s.Tests) > slices.Index(strictness, merged.Tests) {
			merged.Tests = s.Tests
		}
		if i == 0 {
			merged.Integrations = slices.Clone(s.Integrations)
		}
		merged.Integrations = slices.DeleteFunc(merged.Integrations, func(name string) bool { return !slices.Contains(s.Integrations, name) })
		for _, forbidden := range s.Forbid {
			// One step often keeps out of what another is there to change.
			mayChange := func(other plan.Step) bool {
				return !slices.ContainsFunc(other.Forbid, func(p string) bool { return p == forbidden || pattern.Overlap(p, forbidden) }) &&
					slices.ContainsFunc(other.Scope, func(p string) bool { return pattern.Inside(forbidden, p) })
			}
			if !slices.ContainsFunc(steps, mayChange) {
				merged.Forbid = union(merged.Forbid, []string{forbidden})
			}
		}
	}
	if w := parent.Contract.Workflow; w != nil {
		// A script or a model chose its steps' scopes. A manifest in the new plan would count as one that the user has listed.
		merged.Scope = slices.DeleteFunc(merged.Scope, func(path string) bool { return run.ListsManifest(path) && !slices.Contains(w.Scope, path) })
		if len(merged.Scope) == 0 {
			merged.Scope = slices.Clone(w.Scope)
		}
	}
	whole.Steps = []plan.Step{merged}
	return whole
}

// amendmentsOf lists what a run, and those before it on its branch, were asked to amend.
func (p *Proposer) amendmentsOf(r *run.Run) []string {
	f := r.Contract.FollowUp
	if f == nil {
		return nil
	}
	if f.Kind != run.Amending {
		return f.Amendments
	}
	goal := p.Secrets.Redactor(r.Contract.Base, r.Contract.Copy).String(r.Step(f.Step()).Goal) // Part of a secret would go unnoticed later.
	return append(slices.Clone(f.Amendments), text.Clip(goal, 1000))
}

// addFlags adds to an inherited step what the caller asked for.
func (p *Proposer) addFlags(step *plan.Step, req Request) error {
	// They are validated, and moved to the root, as the flags of a new step would be.
	flags := p.flags(req)
	flags.Goal, flags.DefaultChecks = "-", []string{"true"}
	if len(req.Scope) == 0 {
		flags.Scope = []string{":/"}
	}
	validated, err := plan.FromFlags(flags)
	if err != nil {
		return err
	}
	given := validated.Steps[0]
	if len(req.Scope) > 0 {
		step.Scope = union(step.Scope, given.Scope)
	}
	if len(req.Checks) > 0 {
		step.Checks = append(step.Checks, given.Checks...)
	}
	step.Done = given.Done
	step.Impose(given)
	return nil
}

// admitConflicts lets the worker change the files that conflict. If capped, the parent's scope must already allow that.
func (p *Proposer) admitConflicts(ctx context.Context, c *run.Contract, capped bool) error {
	f, step := c.FollowUp, &c.Plan.Steps[0]
	if len(f.Conflicts) == 0 {
		return nil
	}
	base, err := p.Commits.Get(ctx, c.Base)
	if err != nil {
		return err
	}
	scope := plan.NewScopeIn(base.Files, *step, nil, c.Protected)
	outside := slices.DeleteFunc(slices.Clone(f.Conflicts), func(path string) bool { return scope.Refuses(path, true) == "" })
	if len(outside) == 0 {
		return nil
	}
	if capped {
		return problem.New(problem.Paused, "the branch conflicts in %s, which run %s may not change, so this needs your own approval",
			text.List(outside, 5), f.Parent).Then(byHand(f))
	}
	step.Scope = union(step.Scope, exactPaths(outside))
	step.Forbid = slices.DeleteFunc(step.Forbid, func(forbidden string) bool {
		return slices.ContainsFunc(outside, func(path string) bool { return pattern.Restricts(forbidden, path) })
	})
	if slices.ContainsFunc(outside, plan.IsTest) && (step.Tests == plan.TestsNever || step.Tests == plan.TestsAddOnly) {
		step.Tests = plan.TestsAsk
	}
	return nil
}
