package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// Dirty lists the modified and untracked files of the user's checkout. It writes nothing.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	records, err := r.git("status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=untracked").records(ctx)
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		records[i] = record[len("XY "):]
	}
	slices.Sort(records)
	return slices.Compact(records), nil
}

// Untracked lists the checkout's untracked files, ignored or not, that match gitignore-style patterns.
func (r *Repo) Untracked(ctx context.Context, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for _, pattern := range patterns {
		args = append(args, "--exclude="+pattern)
	}
	paths, err := r.git(args...).records(ctx)
	return slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "/") }), err // nested repositories
}

// UntrackedTops lists the checkout's untracked files, ignored or not. A directory
// in which nothing is tracked is not entered: it is listed with a slash at its end.
func (r *Repo) UntrackedTops(ctx context.Context) ([]string, error) {
	return r.git("ls-files", "-z", "--others", "--directory").records(ctx)
}

// Ignored gives those of paths that git ignores in the user's checkout, by their personal rules too.
func (r *Repo) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	return ignored(ctx, r.git, paths)
}

// SnapshotCheckout stores the user's files as a tree, leaving their index alone.
func (r *Repo) SnapshotCheckout(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "belay-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if err := CopyIndex(filepath.Join(r.gitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := r.git("add", "--all", "--sparse").with("add.ignoreErrors", "false").setenv("GIT_INDEX_FILE=" + index).do(ctx); err != nil {
		return "", err
	}
	return r.git("write-tree").setenv("GIT_INDEX_FILE=" + index).line(ctx)
}

// CheckedOut gives the worktree that has ref checked out or is rebasing it, or "".
func (r *Repo) CheckedOut(ctx context.Context, ref string) (string, error) {
	records, err := r.git("worktree", "list", "--porcelain", "-z").records(ctx)
	if err != nil {
		return "", err
	}
	if r.gitDir == r.CommonDir {
		records[0] = "worktree " + r.Root // git lists a separate git directory in place of its checkout
	}
	var dir string
	for _, record := range records {
		if listed, ok := strings.CutPrefix(record, "worktree "); ok {
			dir = filepath.Clean(listed)
		}
		if (record == "branch "+ref || record == "detached" && rebasing(dir, ref)) && !r.isBare(ctx, dir) {
			return dir, nil
		}
	}
	return "", nil
}

// isBare reports a bare repository that git has listed as a checkout, as it does once worktrees have settings of their own.
func (r *Repo) isBare(ctx context.Context, dir string) bool {
	if dir != r.CommonDir {
		return false
	}
	bare, _ := (&Repo{Root: dir}).git("rev-parse", "--is-bare-repository").line(ctx) // In doubt it is a checkout, which is left alone.
	return bare == "true"
}

func rebasing(worktree, ref string) bool {
	gitDir := filepath.Join(worktree, ".git")
	if link, err := os.ReadFile(gitDir); err == nil {
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(worktree, gitDir)
		}
	}
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(state string) bool {
		name, err := os.ReadFile(filepath.Join(gitDir, state, "head-name"))
		return err == nil && strings.TrimSpace(string(name)) == ref
	})
}

// FastForward moves a branch, and its files if it is checked out. It refuses,
// changing nothing, if an edit or an untracked or ignored file is in the way.
func (r *Repo) FastForward(ctx context.Context, branchRef, from, to string) error {
	branch := strings.TrimPrefix(branchRef, "refs/heads/")
	if ahead, err := r.IsAncestor(ctx, from, to); err != nil {
		return err
	} else if !ahead {
		return problem.New(problem.Blocked, "%s has commits that %s lacks, so it cannot be fast-forwarded", branch, text.Short(to))
	}
	dir, err := r.CheckedOut(ctx, branchRef)
	if err != nil {
		return err
	}
	if dir == "" {
		return r.UpdateRefs(ctx, RefUpdate{Name: branchRef, Old: from, New: to})
	}
	there := &Repo{Root: dir}
	head, err := there.Head(ctx)
	switch {
	case err != nil:
		return err
	case head.Branch != branchRef:
		return problem.New(problem.Paused, "%s is being rebased in %s", branch, text.Line(dir)).Then("git rebase --continue")
	case head.Commit != from:
		return &RefMovedError{Name: branchRef, Want: from, Got: head.Commit}
	}
	// Of git's commands, only merge and checkout can protect ignored files.
	// Once begun it is left to finish: half of an update would be the user's to mend.
	err = there.git("merge", "--ff-only", "--quiet", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", "--end-of-options", to).
		with("branch."+branch+".mergeOptions", "").do(context.WithoutCancel(ctx))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimPrefix(exit.Stderr, "error: "), "\nPlease ")
		return problem.New(problem.Paused, "%s was not updated in %s: %s", branch, text.Line(dir), text.Line(cause)).Then("git status --ignored")
	}
	return err
}
