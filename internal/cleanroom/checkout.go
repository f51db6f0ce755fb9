package cleanroom

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/sandbox"
	"belay/internal/workspace"
)

// InCheckout prepares the sandbox of an agent that edits the user's own checkout.
// It gets a git directory of its own, and cannot read the files in secrets, which
// are relative to the checkout. Call release once the agent has ended.
func (e *Env) InCheckout(ctx context.Context, secrets []string) (p sandbox.Policy, release func(), err error) {
	repo := e.host.repo
	// The worktree lends only its private directories, and keeps others from using them.
	w, err := e.Acquire(ctx, workspace.Clean)
	if err != nil {
		return p, nil, err
	}
	defer func() {
		if err != nil {
			w.Release()
		}
	}()
	p = w.policyFor(Target{})
	p.Dir = repo.Root
	for _, name := range secrets {
		p.Hide = append(slices.Clip(p.Hide), filepath.Join(repo.Root, name))
	}
	cache, lock, err := e.caches.open(ctx)
	if err != nil {
		return p, nil, err
	}
	w.locks, p.Caches = append(w.locks, lock), []string{cache}
	if e.confiner.Name() == sandbox.Bubblewrap {
		p, err = withOwnGitDir(ctx, p, repo, filepath.Join(w.Pooled.Sandbox, "checkout"))
	} else {
		p.Readable = append(p.Readable, repo.CommonDir)
	}
	if err == nil {
		err = e.confiner.Prepare(p)
	}
	return p, w.Release, err
}

// withOwnGitDir mounts a copy of the checkout's HEAD and index in place of its git directory.
func withOwnGitDir(ctx context.Context, p sandbox.Policy, repo *git.Repo, dir string) (sandbox.Policy, error) {
	head, err := repo.Head(ctx)
	if err != nil {
		return p, err
	}
	info, err := repo.CloneInfo(ctx)
	if err != nil {
		return p, err
	}
	gitDir := filepath.Join(dir, "git")
	if err := fsutil.EmptyDir(dir); err != nil {
		return p, err
	}
	access, err := workspace.Lend(info, gitDir, head.Commit, filepath.Join(dir, "loans"))
	if err = errors.Join(err, fsutil.IgnoreMissing(git.CopyIndex(filepath.Join(repo.GitDir(), "index"), filepath.Join(gitDir, "index")))); err != nil {
		return p, fmt.Errorf("cannot make a git directory for the agent: %w", err)
	}
	p = withGit(p, access)
	p.Mounts = append(p.Mounts, sandbox.Mount{Source: gitDir, Target: repo.GitDir(), Writable: true})
	// The user's own tools would obey these. In a linked worktree, .git is a file that names the git directory.
	for _, name := range []string{".git", ".codex", ".agents"} {
		// A link that leads out of the checkout must not bring what it leads to into the sandbox.
		path, err := filepath.EvalSymlinks(filepath.Join(repo.Root, name))
		if err == nil && path != repo.Root && fsutil.Within(repo.Root, path) && !fsutil.Within(repo.GitDir(), path) && !slices.Contains(p.Hide, path) {
			p.Mounts = append(p.Mounts, sandbox.Mount{Source: path, Target: path})
		}
	}
	return p, nil
}
