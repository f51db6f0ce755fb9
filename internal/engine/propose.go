package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/check"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/install"
	"belay/internal/journal"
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
	PlanText string // a plan file's content, in place of PlanFile
	From     string // a document for the planner
	Workflow string // a name or a file
	Args     json.RawMessage
	InPlace  bool // a prewalk in the checkout

	Dirty bool
	Merge bool   // it is to be merged, which is refused early if that cannot be
	Until string // likewise, the step to pause after
	Terms Terms
}

// Propose stores a new run, which then needs approval. If the planner is to
// supply its steps, that is the first thing that Resume does.
func (e *Engine) Propose(ctx context.Context, req Request) (*run.Run, error) {
	created, err := e.draft(ctx, req, e.Yes)
	if err != nil {
		return nil, err
	}
	j, err := e.writer()
	if err != nil {
		return nil, err
	}
	for {
		id := newID()
		created.Branch = branchName(created.Contract, id)
		records, err := j.Create(id, run.Encode(created)...)
		if errors.Is(err, journal.ErrExists) {
			continue
		}
		l := &ledger{e: e, id: id, r: run.New(id)}
		return l.r, errors.Join(err, l.fold(records, nil))
	}
}

// Preview is the run that Propose would store. It has no id, and stores nothing.
func (e *Engine) Preview(ctx context.Context, req Request) (*run.Run, error) {
	created, err := e.draft(ctx, req, false)
	if err != nil {
		return nil, err
	}
	r := run.New("")
	r.Apply(run.Event{Time: time.Now(), Kind: created.Kind(), Body: created})
	return r, nil
}

func newID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// branchName is readable, and unique by the run's id. A run that can land nothing has no branch.
func branchName(c run.Contract, id string) string {
	name := c.Plan.Goal
	switch {
	case c.InPlace || c.ReadOnly():
		return ""
	case c.Workflow != nil:
		name = c.Workflow.Name
	}
	return "belay/" + text.Slug(name, 32) + "-" + id
}

// draft turns a request into a contract. Its look-ups overlap the backend's start.
func (e *Engine) draft(ctx context.Context, req Request, imminent bool) (*run.Created, error) {
	created := &run.Created{Belay: install.Version}
	c := &created.Contract
	limits, err := e.readRequest(ctx, req, created)
	if err != nil {
		return nil, err
	}
	if err := vetUntil(*c, req.Until); err != nil {
		return nil, err
	}
	if c.Budget, err = newBudget(e.Settings.Profile, limits, req.Terms); err != nil {
		return nil, err
	}
	if err := req.Terms.applySandbox(c, e.Settings.Sandbox); err != nil {
		return nil, err
	}
	c.Protected, c.Sensitive = e.Settings.Protected, e.Settings.Sensitive

	var g errgroup.Group
	var repoErr error
	var isolation sandbox.Report
	var worker, reviewer agent.Info // kept out of c, which pinBase is using
	g.Go(func() (err error) {
		worker, reviewer, err = e.chooseBackends(ctx, cmp.Or(req.Terms.Backend, e.Settings.Backend))
		return err
	})
	g.Go(func() (err error) { isolation, err = e.probe(ctx, e.Settings.Sandbox); return err })
	g.Go(func() error { repoErr = e.pinBase(ctx, req, created, imminent); return nil })
	if err := g.Wait(); err != nil || repoErr != nil {
		return nil, cmp.Or(repoErr, err)
	}
	c.Backend, c.ReviewBackend, c.Isolation = worker, reviewer, isolation
	if err := e.settle(ctx, c, req.Terms, true); err != nil {
		return nil, err
	}
	if err := e.vetChecks(*c); err != nil {
		return nil, err
	}
	if !c.Budget.OpsFixed {
		c.Budget.Ops = c.NeededOps()
	}
	created.Digest = c.Digest()
	return created, nil
}

// pinBase fixes the commit that the run starts from, and what its worktrees need.
func (e *Engine) pinBase(ctx context.Context, req Request, created *run.Created, imminent bool) error {
	c := &created.Contract
	head, err := e.Repo.Head(ctx)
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
		return e.fillSetup(ctx, c, nil)
	}
	writes := !c.ReadOnly()
	if imminent && !req.Dirty {
		first := workspace.Work
		if c.ReadOnly() || c.Unplanned() {
			first = workspace.Clean
		}
		e.host.PrepareSpare(ctx, first, c.Base)
	}
	var dirty []string
	var g errgroup.Group
	g.Go(func() (err error) { dirty, err = e.Repo.Dirty(ctx); return err })
	g.Go(func() error { _, err := e.survey(ctx, head.Commit); return err })
	if imminent {
		g.Go(func() error { e.envFiles(); return nil }) // the run is about to need them
	}
	if writes {
		g.Go(func() error { return e.Repo.Identity(ctx) })
		g.Go(func() error { return e.roomForBranch(ctx) })
		g.Go(func() (err error) { c.Copy, err = e.pool.Copied(ctx, e.Settings.Copy); return err })
	}
	if err := g.Wait(); err != nil {
		return err
	}
	if len(dirty) > 0 && req.Dirty {
		if c.Base, err = e.commitCheckout(ctx, head); err != nil {
			return err
		}
		c.Dirty = dirty
	} else if dirty = e.unread(dirty, req); len(dirty) > 0 {
		created.Notices = append(created.Notices, "Uncommitted changes are left out ("+text.List(dirty, 3)+"); --dirty includes them.")
	}
	if err := e.fillSetup(ctx, c, e.Settings.Setup); err != nil {
		return err
	}
	created.Notices = append(created.Notices, e.lacking(c.Setup[:min(1, len(c.Setup))])...) // a later command may use what an earlier one installs
	return nil
}

// unread drops the files that belay reads from the checkout, which count even if they are not committed.
func (e *Engine) unread(dirty []string, req Request) []string {
	read := []string{e.fromRoot(config.RepoFile(e.Repo.Root)), e.fromRoot(req.PlanFile), e.fromRoot(req.From)}
	return slices.DeleteFunc(dirty, func(name string) bool { return slices.Contains(read, name) })
}

// commitCheckout makes the user's uncommitted files a commit, kept under a ref of belay's.
func (e *Engine) commitCheckout(ctx context.Context, head git.Head) (string, error) {
	tree, err := e.Repo.SnapshotCheckout(ctx)
	if err != nil {
		return "", err
	}
	commit, err := e.Repo.Commit(ctx, tree, "Uncommitted changes at the start of a belay run", head.Commit)
	if err != nil {
		return "", err
	}
	return commit, e.Repo.UpdateRefs(ctx, git.RefUpdate{Name: "refs/belay/bases/" + commit, New: commit, Force: true})
}

func (e *Engine) roomForBranch(ctx context.Context) error {
	at, err := e.branchAt(ctx, "refs/heads/belay")
	if err == nil && at != "" {
		return problem.New(problem.Usage, `a branch named "belay" keeps git from making branches under belay/`).Then("git branch -m belay NEW-NAME")
	}
	return err
}

// vetChecks refuses checks whose programs are missing, where no setup could yet supply them.
func (e *Engine) vetChecks(c run.Contract) error {
	if len(c.Setup) > 0 {
		return nil
	}
	missing := func(command string) []string { return check.Missing(command, e.Repo.Root, os.Environ()) }
	seen := map[string]bool{}
	for _, step := range append(slices.Clone(c.Plan.Steps), plan.Step{ID: run.FinalID, Checks: c.Plan.Checks}) {
		fresh := slices.DeleteFunc(slices.Clone(step.Checks), func(c plan.Check) bool { return seen[c.Run] })
		if err := missingProgram(step.ID, fresh, missing); err != nil {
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
	case !strings.HasPrefix(onto, "refs/heads/"):
		return problem.New(problem.Usage, "--merge needs a branch to move, and the run starts from a detached HEAD")
	}
	return nil
}
