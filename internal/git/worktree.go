package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// InitWorktree makes the empty directory dir a git directory with HEAD detached
// at commit. It shares the repository's objects and refs, and the repository
// has no record of it.
func (r *Repo) InitWorktree(ctx context.Context, dir, commit string) error {
	write := func(name, line string) error { return os.WriteFile(filepath.Join(dir, name), []byte(line+"\n"), 0o600) }
	if err := write("commondir", filepath.ToSlash(r.CommonDir)); err != nil {
		return err
	}
	if _, err := os.Lstat(filepath.Join(r.CommonDir, "reftable")); err != nil {
		return write("HEAD", commit)
	}
	// With reftable, the HEAD file only marks a git directory, and the ref is in a table.
	if err := errors.Join(write("HEAD", "ref: refs/heads/.invalid"), os.Mkdir(filepath.Join(dir, "reftable"), 0o700)); err != nil {
		return err
	}
	return call{args: []string{"update-ref", "--no-deref", "HEAD", commit}, dir: dir, env: []string{"GIT_DIR=" + dir}}.do(ctx)
}

// UsesLFS tells whether Git LFS has stored anything for the repository.
func (r *Repo) UsesLFS() bool {
	_, err := os.Lstat(filepath.Join(r.CommonDir, "lfs"))
	return err == nil
}
