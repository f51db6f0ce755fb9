package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"belay/internal/fsutil"
	"belay/internal/git"
)

// Env is what a sandboxed command needs in its environment. Git LFS cannot
// compare an edited file without writing a copy, so it is given a place in Temp.
func (w *Worktree) Env() []string {
	if !w.repo.UsesLFS() {
		return nil
	}
	return []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=lfs.storage", "GIT_CONFIG_VALUE_0=" + filepath.Join(w.Temp, "lfs")}
}

// link gives the worktree a new git directory, whose index holds head, so that
// git status and git diff show the work so far.
func (w *Worktree) link(ctx context.Context) (err error) {
	var back []git.Change
	if w.state.Files != w.state.Head {
		if back, err = w.repo.Changes(ctx, w.state.Files, w.state.Head); err != nil {
			return err
		}
	}
	return attach(ctx, w.index(), w.own(gitDir), w.state.Head, back)
}

// attach makes x's directory a worktree at head, whose index is a copy of x with changes.
func attach(ctx context.Context, x git.Index, dir, head string, changes []git.Change) error {
	view := git.Index{Repo: x.Repo, File: filepath.Join(dir, indexFile), Dir: x.Dir}
	dotGit := filepath.Join(x.Dir, ".git")
	if err := errors.Join(fsutil.EmptyDir(dir), fsutil.RemoveAll(dotGit)); err != nil {
		return err
	}
	err := errors.Join(
		x.Repo.InitWorktree(ctx, dir, head),
		git.CopyIndex(x.File, view.File),
		view.Set(ctx, changes),
		os.WriteFile(dotGit, []byte("gitdir: "+filepath.ToSlash(dir)+"\n"), 0o600),
	)
	if err != nil || !x.Repo.UsesLFS() {
		return err
	}
	// Git reads again any file that is as new as the index, which LFS cannot do where nothing is writable.
	return os.Chtimes(view.File, time.Time{}, time.Now().Add(time.Second))
}
