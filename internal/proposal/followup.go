package proposal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// The limits of an amendment. Of longer evidence, the end is kept.
const (
	maxAmendment = 64 << 10
	maxEvidence  = 64 << 10
)

// FollowUp describes a run on the branch of a finished one, whose terms it inherits.
type FollowUp struct {
	Parent *run.Run
	// Request adds to the parent's scope, checks and criteria. Its Goal is what to amend.
	Request Request
	// Capped keeps the run within what was approved for the parent.
	Capped bool
}

// DraftAmendment proposes one more commit on the parent's branch.
func (p *Proposer) DraftAmendment(ctx context.Context, req FollowUp, evidence string) (*run.Created, error) {
	goal := strings.TrimSpace(req.Request.Goal)
	switch {
	case goal == "":
		return nil, problem.New(problem.Usage, "say what to change").Then(`belay amend "Handle an empty list"`)
	case len(goal) > maxAmendment:
		return nil, problem.New(problem.Usage, "an amendment may have at most 64 KiB of text")
	}
	f, err := p.branchOf(ctx, req.Parent, run.Amending)
	if err != nil {
		return nil, err
	}
	redactor := p.Secrets.Redactor(f.From, req.Parent.Contract.Copy)
	f.Evidence = strings.TrimSpace(text.Tail(redactor.String(text.Block(evidence)), maxEvidence))
	return p.inherit(ctx, req, f, goal, f.From, req.Parent.Onto)
}

// DraftRebase proposes the parent's branch on another commit: onto, or else the tip of its target.
func (p *Proposer) DraftRebase(ctx context.Context, req FollowUp, onto string) (*run.Created, error) {
	parent := req.Parent
	target, err := p.rebaseTarget(ctx, parent, onto)
	if err != nil {
		return nil, err
	}
	f, err := p.branchOf(ctx, parent, run.Rebasing, string(target.Commit))
	if err != nil {
		return nil, err
	}
	name := cmp.Or(git.ShortName(target.Branch), target.Commit.Short())
	if f.From == target.Commit {
		err := problem.New(problem.Usage, "%s is already on top of %s", parent.Branch, name)
		if f.Tip != parent.Tip() {
			err = err.Then("belay gate " + text.ShellWord(parent.Branch))
		}
		return nil, err
	}
	if req.Capped {
		if err := p.requireNothingDropped(ctx, parent, f.From, target.Commit); err != nil {
			return nil, err
		}
	}
	merged, err := p.Repo.MergeAsGitWould(ctx, f.From, target.Commit, f.Tip)
	if err != nil {
		return nil, err
	}
	if merged.Tree == target.Tree && len(merged.Conflicts) == 0 {
		return nil, problem.New(problem.Usage, "%s already has all that %s changes", name, parent.Branch)
	}
	f.StartTree, f.Conflicts = merged.Tree, merged.Conflicts
	if f.Start, err = p.Repo.Commit(ctx, merged.Tree, "The work of "+parent.Branch+", on top of "+name, target.Commit); err != nil {
		return nil, err
	}
	if len(f.Conflicts) > 0 {
		f.Criteria = append(f.Criteria, fmt.Sprintf("The conflicts in %s are resolved: no marker is left, and nothing that the base does is undone, "+
			"unless the goal requires it.", text.List(f.Conflicts, 50)))
	}
	// The target stays the local branch if onto is only its newer state on a remote.
	ontoRef := cmp.Or(target.Branch, parent.Onto)
	if strings.HasPrefix(ontoRef, "refs/remotes/") && parent.Onto != "" && strings.HasSuffix(ontoRef, "/"+git.ShortName(parent.Onto)) {
		ontoRef = parent.Onto
	}
	return p.inherit(ctx, req, f, "Make the branch work on top of "+name, target.Commit, ontoRef)
}

// requireNothingDropped refuses a rebase that would take off the branch the commits that its work started from,
// such as those of a local main that were never pushed.
func (p *Proposer) requireNothingDropped(ctx context.Context, parent *run.Run, from, target git.Hash) error {
	dropped, err := p.Repo.Range(ctx, target, from)
	if err != nil || len(dropped) == 0 {
		return err
	}
	return problem.New(problem.Paused, "%s started from %s that its target lacks, and a rebase would leave that work out, so this needs your own approval",
		parent.Branch, text.Count(len(dropped), "commit")).Then("belay rebase " + parent.ID + " --onto " + target.Short())
}

// rebaseTarget reads onto. By default it is the parent's target, or what that tracks if that is further on.
func (p *Proposer) rebaseTarget(ctx context.Context, parent *run.Run, onto string) (git.Head, error) {
	if onto != "" {
		return p.Repo.Revision(ctx, onto)
	}
	target, err := p.Repo.NewestOf(ctx, parent.Onto)
	if errors.Is(err, git.ErrNotFound) {
		err = problem.New(problem.Usage, "run %s has no target branch that still exists", parent.ID).Then("belay rebase " + parent.ID + " --onto REV")
	}
	return target, err
}

// branchOf finds the commits of a finished run's branch as it is now, from where it leaves its target or any of the others.
func (p *Proposer) branchOf(ctx context.Context, parent *run.Run, kind run.FollowUpKind, others ...string) (*run.FollowUp, error) {
	at, err := p.Repo.Lookup(ctx, parent.BranchRef())
	if err != nil {
		return nil, err
	}
	tip, err := p.Repo.Revision(ctx, string(cmp.Or(at, parent.Tip())))
	if err != nil {
		return nil, err
	}
	from, err := p.forkPoint(ctx, parent, tip.Commit, others...)
	if err != nil {
		return nil, err
	}
	if from == tip.Commit {
		return nil, problem.New(problem.Usage, "%s is already merged, so further work is a new run", parent.Branch).Then("belay run GOAL")
	}
	return &run.FollowUp{Kind: kind, BranchAt: at, From: from, Tip: tip.Commit, Start: tip.Commit, StartTree: tip.Tree}, nil
}

// forkPoint finds where tip leaves a run's target. The run's own base counts as part of the
// target, since the local branch may lag behind the remote one that the run was rebased on.
func (p *Proposer) forkPoint(ctx context.Context, parent *run.Run, tip git.Hash, others ...string) (git.Hash, error) {
	base := string(parent.Contract.Base)
	if len(parent.Contract.Dirty) > 0 {
		base += "^" // The commit of uncommitted files is part of the branch.
	}
	upstream, err := p.Repo.UpstreamOf(ctx, parent.Onto)
	if err != nil {
		return "", err
	}
	for _, rev := range []string{parent.Onto, upstream, base} {
		if rev == "" {
			continue
		}
		id, err := p.Repo.Lookup(ctx, rev)
		if err != nil {
			return "", err
		}
		if id != "" {
			others = append(others, string(id))
		}
	}
	from, err := p.Repo.ForkPoint(ctx, tip, others...)
	if errors.Is(err, git.ErrNotFound) {
		return "", errUnrelated(parent.Branch, "its target")
	}
	return from, err
}

func errUnrelated(a, b string) error {
	return problem.New(problem.Usage, "%s has no history in common with %s; a shallow clone needs more of it", a, b).Then("git fetch --unshallow")
}
