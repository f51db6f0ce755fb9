package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"belay/internal/git"
)

// link gives the worktree a new git directory, whose index holds head, so that
// git status and git diff show the work so far.
func (w *Worktree) link(ctx context.Context) error {
	view, err := attach(ctx, w.index(), w.own(gitDir), w.state.Head)
	if err != nil || w.state.Files == w.state.Head {
		return err
	}
	back, err := w.repo.Changes(ctx, w.state.Files, w.state.Head)
	if err != nil {
		return err
	}
	return view.Set(ctx, back)
}

// attach makes x's directory a worktree at head, with a copy of x as its index.
func attach(ctx context.Context, x git.Index, dir, head string) (git.Index, error) {
	view := git.Index{Repo: x.Repo, File: filepath.Join(dir, indexFile), Dir: x.Dir}
	dotGit := filepath.Join(x.Dir, ".git")
	if err := errors.Join(emptyDir(dir), removeAll(dotGit)); err != nil {
		return view, err
	}
	return view, errors.Join(
		x.Repo.InitWorktree(ctx, dir, head),
		git.CopyIndex(x.File, view.File),
		os.WriteFile(dotGit, []byte("gitdir: "+filepath.ToSlash(dir)+"\n"), 0o600),
	)
}
