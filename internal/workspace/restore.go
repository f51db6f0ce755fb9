package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"

	"belay/internal/git"
)

// Restore makes each path as it is in tree, and deletes those that tree lacks.
// It saves nothing first. Paths inside submodules wait for the next Reset.
func (w *Worktree) Restore(ctx context.Context, tree git.Hash, paths []string) error {
	return w.do(func() error { return w.restore(ctx, tree, paths) })
}

func (w *Worktree) restore(ctx context.Context, tree git.Hash, paths []string) error {
	for _, name := range paths {
		if !git.ValidPath(name) || inGitDir(name) {
			return fmt.Errorf("%q is not a path in the worktree", name)
		}
	}
	if paths = slices.DeleteFunc(slices.Clone(paths), w.state.inModule); len(paths) == 0 {
		return nil
	}
	entries, err := w.repo.Files(ctx, string(tree))
	if err != nil {
		return err
	}
	wanted := setOf(paths)
	var present []string
	for _, e := range entries {
		if e.Mode != git.ModeSubmodule && (wanted[e.Path] || enclosing(wanted, e.Path) != "") {
			present = append(present, e.Path)
		}
	}
	x, err := w.scratch(w.repo)
	if err != nil {
		return err
	}
	x.Dir = w.Dir
	if err := x.ReadTree(ctx, tree); err != nil {
		return err
	}
	if err := w.remove(paths...); err != nil {
		return err
	}
	for _, name := range paths {
		w.removeEmptyParents(name)
	}
	return x.Checkout(ctx, present)
}

func (w *Worktree) removeEmptyParents(name string) {
	if w.obstacle(name) != "" {
		return
	}
	for dir := range parents(name) {
		if _, provided := w.state.Provided[dir]; provided || os.Remove(w.abs(dir)) != nil {
			return
		}
	}
}
