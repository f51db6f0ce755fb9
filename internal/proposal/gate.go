package proposal

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// GateRequest describes existing work to check and review.
type GateRequest struct {
	Rev  string // by default the checkout as it is, with its uncommitted files
	Base string // the target; by default that of the branch's last run, or else the default branch
	Fix  bool   // a worker repairs what fails

	Goal                string   // by default that of the branch's last run, or else the commits' subjects
	Scope, Checks, Done []string // as typed in the engine's directory; the scope bounds only a worker
	Prove, Human        bool
}

// fixCommand is the request as a command, with --fix.
func (r GateRequest) fixCommand() string {
	command := "belay gate"
	if r.Rev != "" {
		command += " " + text.ShellWord(r.Rev)
	}
	command += " --fix" + text.Flag("--base", r.Base) + text.Flag("--goal", r.Goal)
	repeat := func(flag string, values []string) {
		for _, value := range values {
			command += text.Flag(flag, value)
		}
	}
	repeat("--scope", r.Scope)
	repeat("--check", r.Checks)
	repeat("--done", r.Done)
	if r.Prove {
		command += " --prove"
	}
	if r.Human {
		command += " --human"
	}
	return command
}

// DraftGate proposes a run over existing work. latest finds the last finalized run of a branch, if it has one.
// The result has no Branch if the run needs a new one.
func (p *Proposer) DraftGate(ctx context.Context, req GateRequest, t Terms, latest func(context.Context, string) (*run.Run, error)) (*run.Created, error) {
	f, ref, err := p.workToGate(ctx, req.Rev)
	if err != nil {
		return nil, err
	}
	var parent *run.Run
	branch, isLocal := strings.CutPrefix(ref, "refs/heads/")
	if isLocal {
		if parent, err = latest(ctx, branch); err != nil {
			return nil, err
		}
	}
	onto, err := p.gateBase(ctx, req, ref, parent, f)
	if err != nil {
		return nil, err
	}
	if f.NoWorker = !req.Fix; f.NoWorker {
		t.Repairs, f.FixCommand = new(0), req.fixCommand()+t.PortFlags()
	}
	flags := Request{Goal: req.Goal, Scope: req.Scope, Checks: req.Checks, Done: req.Done, Prove: req.Prove, Human: req.Human, Terms: t}
	var created *run.Created
	if parent != nil {
		created, err = p.inherit(ctx, FollowUp{Parent: parent, Request: flags}, f, cmp.Or(req.Goal, parent.Contract.Plan.Goal), f.From, onto)
	} else {
		created, err = p.draftFirstGate(ctx, flags, f, onto)
	}
	if err != nil {
		return nil, err
	}
	// The user's branch is the run's only if the run cannot move it, and it is no target, which an amendment would move.
	usual, err := p.Repo.DefaultTarget(ctx)
	if err != nil {
		return nil, err
	}
	created.Branch = ""
	if isLocal && ref != onto && ref != usual && f.NoWorker && !f.Uncommitted {
		created.Branch, f.BranchAt = branch, f.Tip
	} else if err := p.RoomForBranch(ctx); err != nil {
		return nil, err
	}
	created.Digest = created.Contract.Digest()
	return created, nil
}

// workToGate reads a revision, or else makes a commit of the checkout's uncommitted files. It also gives its branch, if any.
func (p *Proposer) workToGate(ctx context.Context, rev string) (f *run.FollowUp, ref string, err error) {
	f = &run.FollowUp{Kind: run.Gating}
	var head git.Head
	var dirty []string
	if rev != "" {
		head, err = p.Repo.Revision(ctx, rev)
	} else if head, err = p.Repo.Head(ctx); err == nil {
		dirty, err = p.Repo.Dirty(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	f.Tip, f.StartTree = head.Commit, head.Tree
	if len(dirty) > 0 {
		commit, err := p.commitCheckout(ctx, head, "Uncommitted changes to "+text.List(dirty, 3))
		if err != nil {
			return nil, "", err
		}
		tree, err := p.Repo.Resolve(ctx, commit.TreeOf())
		if err != nil {
			return nil, "", err
		}
		if tree != head.Tree { // An edit inside a submodule leaves the tree as it is.
			f.Tip, f.StartTree, f.Uncommitted = commit, tree, true
		}
	}
	f.Start = f.Tip
	return f, head.Branch, nil
}

// gateBase sets where the work leaves its target, and gives that target's ref, if it is a branch.
func (p *Proposer) gateBase(ctx context.Context, req GateRequest, ref string, parent *run.Run, f *run.FollowUp) (onto string, err error) {
	name := req.Base
	if req.Base == "" && parent != nil {
		name, onto = cmp.Or(git.ShortName(parent.Onto), "its base"), parent.Onto
		f.From, err = p.forkPoint(ctx, parent, f.Tip)
	} else {
		var target git.Head
		if target, err = p.gateTarget(ctx, req.Base, ref); err != nil {
			return "", err
		}
		name, onto = cmp.Or(name, git.ShortName(target.Branch)), target.Branch
		if f.From, err = p.Repo.ForkPoint(ctx, f.Tip, string(target.Commit)); errors.Is(err, git.ErrNotFound) {
			err = errUnrelated(cmp.Or(req.Rev, "HEAD"), name)
		}
	}
	if err != nil {
		return "", err
	}
	tree, err := p.Repo.Resolve(ctx, f.From.TreeOf())
	if err == nil && tree == f.StartTree {
		err = problem.New(problem.Usage, "there is nothing to gate: %s changes nothing since it left %s", cmp.Or(req.Rev, "the checkout"), name).
			Then("belay gate BRANCH", "belay gate --base REV")
	}
	return onto, err
}

// gateTarget reads the revision that work on the branch ref is compared with.
func (p *Proposer) gateTarget(ctx context.Context, base, ref string) (git.Head, error) {
	if base != "" {
		return p.Repo.Revision(ctx, base)
	}
	onto, err := p.Repo.DefaultTarget(ctx)
	if err != nil {
		return git.Head{}, err
	}
	if onto == "" {
		return git.Head{}, problem.New(problem.Usage, "belay cannot tell which branch is the default one; name the branch that this work is for").Then("belay gate --base BRANCH")
	}
	if onto != ref {
		return p.Repo.NewestOf(ctx, onto)
	}
	// Work on the default branch itself is what has not been pushed.
	upstream, err := p.Repo.UpstreamOf(ctx, onto)
	if err != nil {
		return git.Head{}, err
	}
	target, err := p.Repo.Revision(ctx, cmp.Or(upstream, onto))
	target.Branch = onto
	return target, err
}

// draftFirstGate proposes a gate for a branch that has no run to inherit from.
func (p *Proposer) draftFirstGate(ctx context.Context, req Request, f *run.FollowUp, onto string) (*run.Created, error) {
	if err := p.listCommits(ctx, f); err != nil {
		return nil, err
	}
	ownScope := len(req.Scope) > 0
	if !ownScope {
		req.Scope = []string{":/"} // It is narrowed below, once the protected files are known.
	}
	req.Goal, req.Base = cmp.Or(strings.TrimSpace(req.Goal), goalOf(f)), string(f.From)
	created, err := p.Draft(ctx, req, false)
	if err != nil {
		return nil, err
	}
	c := &created.Contract
	c.FollowUp, created.Onto = f, onto
	c.Plan.Steps[0].ID = f.Step()
	changed, err := p.examine(ctx, c)
	if err != nil {
		return nil, err
	}
	if !ownScope {
		c.Plan.Steps[0].Scope = scopeOf(changed, f.Protected)
	}
	return created, errors.Join(c.Plan.Normalize(), p.FillSetup(ctx, c, p.Settings.Setup))
}

// goalOf says what existing work is for, as far as its commits tell.
func goalOf(f *run.FollowUp) string {
	commits := f.Commits
	if f.Uncommitted {
		commits = commits[:len(commits)-1]
	}
	var subjects []string
	for _, c := range commits {
		subjects = append(subjects, c.Subject)
	}
	if f.Uncommitted {
		subjects = append(subjects, "Make the uncommitted changes, which must be correct and complete")
	}
	return cmp.Or(text.Clip(strings.Trim(strings.Join(subjects, "; "), "; "), 2000), "Make a correct and complete change")
}
