package proposal

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/check"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Request describes a new run. Its paths and checks are as typed in the engine's directory.
type Request struct {
	Goal                        string
	Scope, Forbid, Checks, Done []string
	Tests                       plan.TestPolicy
	Prove, Network, Human       bool

	PlanFile string
	PlanText string   // a plan file's content, in place of PlanFile
	From     []string // documents for the planner
	Workflow string   // a name or a file
	Args     json.RawMessage
	InPlace  bool // a prewalk in the checkout

	Base  string // the revision to start from, in place of HEAD
	Dirty bool
	Merge bool   // it is to be merged, which is refused early if that cannot be
	Until string // likewise, the step to pause after
	Terms Terms
}

// BranchName is readable, and unique by the run's id. A run that can land nothing has no branch.
func (p *Proposer) BranchName(c run.Contract, id string) string {
	name := c.Plan.Goal
	switch {
	case c.InPlace || c.ReadOnly():
		return ""
	case c.Workflow != nil:
		name = c.Workflow.Name
	}
	// The name is pushed, and no redactor would know a secret once it is part of a slug.
	return "belay/" + text.Slug(p.Secrets.Redactor(c.Base, c.Copy).String(name), 32) + "-" + id
}

// Draft turns a request into a contract. Its look-ups overlap the backend's start.
func (p *Proposer) Draft(ctx context.Context, req Request, imminent bool) (*run.Created, error) {
	created := &run.Created{Belay: install.Version}
	c := &created.Contract
	limits, err := p.readRequest(ctx, req, created)
	if err != nil {
		return nil, err
	}
	if err := vetUntil(*c, req.Until); err != nil {
		return nil, err
	}
	if c.Budget, err = newBudget(p.Settings.Profile, limits, req.Terms); err != nil {
		return nil, err
	}
	if err := req.Terms.ApplySandbox(c, p.Settings.Sandbox); err != nil {
		return nil, err
	}
	c.Protected, c.Sensitive = p.Settings.Protected, p.Settings.Sensitive

	var choosing, probing errgroup.Group
	var isolation sandbox.Report
	var worker, reviewer agent.Info // kept out of c, which is being filled in meanwhile
	choosing.Go(func() (err error) {
		worker, reviewer, err = p.Backends.Choose(ctx, cmp.Or(req.Terms.Backend, p.Settings.Backend))
		return err
	})
	probing.Go(func() (err error) { isolation, err = p.probe(ctx, p.Settings.Sandbox); return err })
	repoErr := p.pinBase(ctx, req, created, imminent)
	sandboxErr := probing.Wait()
	var termsErr error
	if repoErr == nil && sandboxErr == nil {
		c.Isolation = isolation
		if termsErr = p.fillRepositoryTerms(ctx, c, req.Terms); termsErr == nil {
			termsErr = p.vetChecks(*c)
		}
	}
	// A Codex that is too old also lacks what the sandbox needs, so its own error comes first.
	if err := cmp.Or(repoErr, choosing.Wait(), sandboxErr, termsErr); err != nil {
		return nil, err
	}
	c.Backend, c.ReviewBackend = worker, reviewer
	if err := p.ChooseModels(ctx, c, req.Terms, true); err != nil {
		return nil, err
	}
	if err := p.fillAgents(ctx, c, req.Terms); err != nil {
		return nil, err
	}
	if !c.Budget.OpsFixed {
		c.Budget.Ops = c.NeededOps()
	}
	created.Digest = c.Digest()
	return created, nil
}

// pinBase fixes the commit that the run starts from, and what its worktrees need.
func (p *Proposer) pinBase(ctx context.Context, req Request, created *run.Created, imminent bool) error {
	c := &created.Contract
	head, err := p.startingPoint(ctx, req)
	if err != nil {
		return err
	}
	c.Base, created.Onto = head.Commit, head.Branch
	if req.Merge {
		if err := mergeable(*c, req.Dirty, head.Branch); err != nil {
			return err
		}
	}
	if c.InPlace {
		return p.FillSetup(ctx, c, nil)
	}
	writes := !c.ReadOnly()
	if imminent && !req.Dirty {
		first := workspace.Work
		if c.ReadOnly() || c.Unplanned() {
			first = workspace.Clean
		}
		p.Rooms.PrepareSpare(ctx, first, c.Base)
	}
	var dirty []string
	var g errgroup.Group
	if req.Base == "" {
		g.Go(func() (err error) { dirty, err = p.Repo.Dirty(ctx); return err })
	}
	g.Go(func() error { _, err := p.Commits.Get(ctx, head.Commit); return err })
	if imminent {
		g.Go(func() error { p.Secrets.EnvFiles(); return nil }) // the run is about to need them
	}
	if writes {
		g.Go(func() error { return p.Repo.Identity(ctx) })
		g.Go(func() error { return p.RoomForBranch(ctx) })
		g.Go(func() (err error) { c.Copy, err = p.Pool.Copied(ctx, p.Settings.Copy); return err })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	if len(dirty) > 0 && req.Dirty {
		if c.Base, err = p.commitCheckout(ctx, head, "Uncommitted changes at the start of a belay run"); err != nil {
			return err
		}
		c.Dirty = dirty
	} else if dirty = p.withoutInputs(dirty, req); len(dirty) > 0 {
		created.Notices = append(created.Notices, "Uncommitted changes are left out ("+text.List(dirty, 3)+"); --dirty includes them.")
	}
	if err := p.FillSetup(ctx, c, p.Settings.Setup); err != nil {
		return err
	}
	created.Notices = append(created.Notices, MissingForSetup(p.Repo.Root, c.Setup[:min(1, len(c.Setup))])...) // a later command may use what an earlier one installs
	return nil
}

// startingPoint is the commit that a request starts from, and the branch that is its target, if any.
func (p *Proposer) startingPoint(ctx context.Context, req Request) (git.Head, error) {
	switch {
	case req.Base == "":
		return p.Repo.Head(ctx)
	case req.Dirty:
		return git.Head{}, problem.New(problem.Usage, "--base cannot go with --dirty: your uncommitted files belong on HEAD")
	case req.InPlace:
		return git.Head{}, problem.New(problem.Usage, "a prewalk in place edits your checkout, so it cannot go with --base; add a scope")
	}
	return p.Repo.Revision(ctx, req.Base)
}

// withoutInputs drops the files that belay reads from the checkout, which count even if they are not committed.
func (p *Proposer) withoutInputs(dirty []string, req Request) []string {
	read := []string{p.fromRoot(config.RepoFile(p.Repo.Root)), p.fromRoot(req.PlanFile)}
	for _, name := range req.From {
		read = append(read, p.fromRoot(name))
	}
	return slices.DeleteFunc(dirty, func(name string) bool {
		return slices.ContainsFunc(read, func(input string) bool { return name == input || strings.HasPrefix(name, input+"/") })
	})
}

// commitCheckout makes the user's uncommitted files a commit, kept under a ref of belay's.
// It is pushed with the branch, so it is signed and signed off as the run's own commits are.
func (p *Proposer) commitCheckout(ctx context.Context, head git.Head, message string) (git.Hash, error) {
	tree, err := p.Repo.SnapshotCheckout(ctx)
	if err != nil {
		return "", err
	}
	settings, err := p.Repo.CommitSettings(ctx)
	if err != nil {
		return "", err
	}
	repo := p.Repo
	if settings.Sign {
		repo = repo.Signing()
	}
	if p.Settings.Commit.Signoff {
		committer, err := repo.Committer(ctx)
		if err != nil {
			return "", err
		}
		message += "\n\nSigned-off-by: " + committer + "\n"
	}
	commit, err := repo.Commit(ctx, tree, message, head.Commit)
	if err != nil {
		return "", err
	}
	return commit, p.Repo.UpdateRefs(ctx, git.RefUpdate{Name: "refs/belay/bases/" + string(commit), New: commit, Force: true})
}

// RoomForBranch refuses a repository in which git could not make a run's branch.
func (p *Proposer) RoomForBranch(ctx context.Context) error {
	at, err := p.Repo.Lookup(ctx, "refs/heads/belay")
	if err == nil && at != "" {
		return problem.New(problem.Usage, `a branch named "belay" keeps git from making branches under belay/`).Then("git branch -m belay NEW-NAME")
	}
	return err
}

// vetChecks refuses checks whose programs are missing, where no setup could yet supply them.
func (p *Proposer) vetChecks(c run.Contract) error {
	if len(c.Setup) > 0 {
		return nil
	}
	missing := func(command string) []string { return check.Missing(command, p.Repo.Root, os.Environ()) }
	seen := map[string]bool{}
	for _, step := range append(slices.Clone(c.Plan.Steps), plan.Step{ID: run.FinalID, Checks: c.Plan.Checks}) {
		fresh := slices.DeleteFunc(slices.Clone(step.Checks), func(c plan.Check) bool { return seen[c.Run] })
		if err := check.RequirePrograms(step.ID, fresh, missing); err != nil {
			return err
		}
		for _, c := range fresh {
			seen[c.Run] = true
		}
	}
	return nil
}

func mergeable(c run.Contract, dirty bool, onto string) error {
	switch {
	case c.InPlace || c.ReadOnly():
		return problem.New(problem.Usage, "this run lands nothing, so there is nothing to merge")
	case dirty:
		return problem.New(problem.Usage, "--merge cannot go with --dirty: it would commit your uncommitted files")
	case c.HasUncommitted():
		return problem.New(problem.Usage, "--merge would commit your uncommitted files, which this run's branch includes")
	case !strings.HasPrefix(onto, "refs/heads/"):
		return problem.New(problem.Usage, "--merge needs a branch to move, and the run starts from a detached HEAD or from a --base that is no local branch")
	}
	return nil
}
