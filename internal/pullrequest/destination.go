package pullrequest

import (
	"cmp"
	"context"
	"errors"

	"belay/internal/forge"
	"belay/internal/git"
	"belay/internal/problem"
)

// destination is where a branch goes. For someone who works in a fork, the two remotes differ.
type destination struct {
	push   git.Remote    // gets the branch
	target git.Remote    // has the branch to merge into, and the pull request
	client *forge.Client // nil on an unknown forge
	head   forge.Head
}

// findDestination chooses the remotes as git would, unless one is named to push to.
func (p *Publisher) findDestination(ctx context.Context, branch, base, remote string) (d destination, err error) {
	if remote != "" {
		d.push, err = p.Repo.Remote(ctx, remote)
	} else {
		d.push, err = p.Repo.PushRemote(ctx, branch)
	}
	if err != nil {
		return d, err
	}
	d.target, d.head = d.push, forge.Head{Branch: branch}
	repo, err := forge.Locate(ctx, d.push.PushURL)
	if errors.Is(err, forge.ErrUnknownForge) {
		return d, nil
	}
	if err != nil {
		return d, err
	}
	d.head.Fork = repo.Path
	target, err := p.Repo.FetchRemote(ctx, base)
	if err != nil && !errors.Is(err, git.ErrNoRemote) {
		return d, err
	}
	if err == nil && target.FetchURL != d.push.PushURL {
		// A remote on another server cannot be the parent of this one.
		if parent, err := forge.Locate(ctx, target.FetchURL); err == nil && parent.Server == repo.Server {
			d.target, repo = target, parent
		}
	}
	d.client, err = forge.Open(ctx, repo, p.Forge)
	return d, err
}

// findBase fetches the branch to merge into: the one that is required, or else the one that the work
// started from, or else the default. It gives no name if an unknown forge has none of them.
func (p *Publisher) findBase(ctx context.Context, d destination, required, started string) (name string, commit git.Hash, err error) {
	var defaultBranch string
	if d.client != nil {
		defaultBranch, err = d.client.DefaultBranch(ctx)
	} else {
		defaultBranch, err = p.Repo.RemoteDefaultBranch(ctx, d.target)
	}
	if err != nil && !errors.Is(err, git.ErrNotFound) {
		return "", "", err
	}
	branch := d.head.Branch
	if branch == required || branch == defaultBranch || defaultBranch == "" && (branch == "main" || branch == "master") {
		return "", "", problem.New(problem.Usage, "the work is on %s itself, and belay never pushes to a pull request's target or to the default branch", branch).
			Then("git switch -c NEW-BRANCH && belay gate")
	}
	if started == branch {
		started = ""
	}
	for _, name := range []string{cmp.Or(required, started), cmp.Or(required, defaultBranch)} {
		if name == "" {
			continue
		}
		if commit, err = p.Repo.FetchBranch(ctx, d.target, name); !errors.Is(err, git.ErrNotFound) {
			return name, commit, err
		}
	}
	if required == "" && d.client == nil {
		return "", "", nil
	}
	return "", "", problem.New(problem.Usage, "%s has no branch %s to merge into", d.target.Name, cmp.Or(required, defaultBranch)).Then("belay pr --base BRANCH")
}

// remoteTip is the branch's commit where it is pushed to, or "".
func (p *Publisher) remoteTip(ctx context.Context, d destination) (git.Hash, error) {
	ref := "refs/heads/" + d.head.Branch
	refs, err := p.Repo.PushedRefs(ctx, d.push, ref)
	return refs[ref], err
}
