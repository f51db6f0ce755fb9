package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
func (r *Repo) SnapshotCheckout(ctx context.Context) (Hash, error) {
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
	return r.git("write-tree").setenv("GIT_INDEX_FILE=" + index).hash(ctx)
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
