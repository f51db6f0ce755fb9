package git

import (
	"context"
	"errors"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// Revision reads a commit that a person named. Its Branch is the full name of the
// local or remote-tracking branch that rev stands for, or "" if it is no branch.
func (r *Repo) Revision(ctx context.Context, rev string) (head Head, err error) {
	// Two steps, because a revision such as :/text would swallow a suffix.
	if head.Commit, err = r.Resolve(ctx, rev); err == nil {
		head.Commit, err = r.Resolve(ctx, string(head.Commit)+"^{commit}")
	}
	if errors.Is(err, ErrNotFound) {
		return Head{}, problem.New(problem.Usage, "this repository has no commit %q", text.Line(rev)).Then("git branch --all", "git fetch")
	}
	if err != nil {
		return Head{}, err
	}
	if head.Tree, err = r.Resolve(ctx, head.Commit.TreeOf()); err != nil {
		return Head{}, err
	}
	name, err := r.git("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", rev).line(ctx)
	if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/remotes/") {
		head.Branch = name
	}
	return head, err
}

// DefaultTarget gives the full name of the branch that work is usually merged into, or "".
// It asks no server: it is the one that origin's HEAD names, or else one with a usual name.
func (r *Repo) DefaultTarget(ctx context.Context) (string, error) {
	remote, err := r.git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").line(ctx)
	if err != nil && !saidNo(err) {
		return "", err
	}
	configured, err := r.git("config", "--get", "init.defaultBranch").line(ctx)
	if err != nil && !saidNo(err) {
		return "", err
	}
	refs, err := r.Refs(ctx, "refs/heads/", "refs/remotes/origin/")
	if err != nil {
		return "", err
	}
	for _, name := range []string{strings.TrimPrefix(remote, "refs/remotes/origin/"), "main", "master", configured, "trunk"} {
		for _, ref := range []string{"refs/heads/" + name, "refs/remotes/origin/" + name} {
			if refs[ref] != "" {
				return ref, nil
			}
		}
	}
	return "", nil
}

// UpstreamOf gives the full name of the ref that a local branch tracks, or "" if it has none that exists.
func (r *Repo) UpstreamOf(ctx context.Context, branchRef string) (string, error) {
	if !strings.HasPrefix(branchRef, "refs/heads/") {
		return "", nil
	}
	out, err := r.git("for-each-ref", "--format=%(refname) %(upstream)", "--", branchRef).line(ctx)
	upstream := after(out, branchRef+" ")
	if err != nil || upstream == "" {
		return "", err
	}
	if at, err := r.Lookup(ctx, upstream); err != nil || at == "" {
		return "", err
	}
	return upstream, nil
}

// ForkPoint gives the newest ancestor of tip that any of the others has, or ErrNotFound.
func (r *Repo) ForkPoint(ctx context.Context, tip Hash, others ...string) (Hash, error) {
	if len(others) == 0 {
		return "", ErrNotFound
	}
	id, err := r.git(append([]string{"merge-base", "--end-of-options", string(tip)}, others...)...).hash(ctx)
	if saidNo(err) {
		return "", ErrNotFound
	}
	return id, err
}

// NewestOf reads a branch, or the one that it tracks if that is further on. Either way the result
// has the branch's own name. It gives ErrNotFound if there is no such branch.
func (r *Repo) NewestOf(ctx context.Context, branchRef string) (Head, error) {
	if branchRef == "" {
		return Head{}, ErrNotFound
	}
	newest, err := r.Resolve(ctx, branchRef)
	if err != nil {
		return Head{}, err
	}
	upstream, err := r.UpstreamOf(ctx, branchRef)
	if err != nil {
		return Head{}, err
	}
	if upstream != "" {
		behind, err := r.IsAncestor(ctx, newest, Hash(upstream))
		if err != nil {
			return Head{}, err
		}
		if behind {
			newest = Hash(upstream)
		}
	}
	head, err := r.Revision(ctx, string(newest))
	head.Branch = branchRef
	return head, err
}

// ShortName is a branch's name as people write it, such as main or origin/main.
func ShortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}
