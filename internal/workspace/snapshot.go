package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

// Snapshot stores the worktree's files as a tree. It leaves out what Provide
// put there, what head's ignore files ignore, the content of a new directory
// that ignores itself, and edits inside submodules.
func (w *Worktree) Snapshot(ctx context.Context) (tree git.Hash, err error) {
	return locked(w, func() (git.Hash, error) { return w.snapshot(ctx) })
}

func (w *Worktree) snapshot(ctx context.Context) (git.Hash, error) {
	d, added, err := w.scanWork(ctx)
	if err != nil {
		return "", err
	}
	return w.storeWork(ctx, d, added)
}

// ErrEmptied reports a worktree whose directory, or every file in it, was deleted. That is no change to judge.
var ErrEmptied = errors.New("all of its files were deleted")

// scanWork is scan for a snapshot. It also gives the added files that belong in one.
func (w *Worktree) scanWork(ctx context.Context) (d *drift, added []string, err error) {
	if d, err = w.scan(ctx); err != nil {
		return nil, nil, err
	}
	maps.Copy(d.added, w.reworked(d))
	if added, err = w.newFiles(ctx, d); err != nil {
		return nil, nil, err
	}
	allMissing := len(d.missing) > 0 && len(d.missing) == len(w.state.Tracked)
	if !fsutil.Exists(w.Dir) || allMissing && (len(added) == 0 || !fsutil.Exists(w.abs(".git/HEAD"))) {
		return nil, nil, problem.New(problem.Paused, "the work in the worktree %s is lost: %w", text.Line(w.Dir), ErrEmptied).Then("belay resume")
	}
	return d, added, nil
}

func (w *Worktree) storeWork(ctx context.Context, d *drift, added []string) (git.Hash, error) {
	changed, err := w.rewritten(ctx, d.changed)
	if err != nil {
		return "", err
	}
	return w.store(ctx, slices.Concat(added, changed), slices.Clone(d.missing))
}

// rewritten drops the tracked files that are still as a checkout writes them.
// Git would store such a file differently if it predates its attributes, as a
// CRLF file may, and so a mere touch would count as a change.
func (w *Worktree) rewritten(ctx context.Context, touched []string) ([]string, error) {
	names := slices.DeleteFunc(slices.Clone(touched), w.state.inModule)
	if !slices.ContainsFunc(names, w.state.hasAttributes) {
		return names, nil
	}
	x, err := w.scratch(w.repo)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(git.CopyIndex(w.own(indexFile), x.File), x.Checkout(ctx, names)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return sameContent(w.abs(name), filepath.Join(x.Dir, name)) }), nil
}

// hasAttributes reports whether a tracked .gitattributes file may apply to name.
func (s *state) hasAttributes(name string) bool {
	_, found := s.Tracked[attributesFile]
	for dir := range parents(name) {
		if _, ok := s.Tracked[dir+"/"+attributesFile]; ok {
			return true
		}
	}
	return found
}

// scratch gives an empty directory and no index, in place of the last ones.
func (w *Worktree) scratch(repo *git.Repo) (git.Index, error) {
	x := git.Index{Repo: repo, File: w.own(scratchDir, indexFile), Dir: w.own(scratchDir, treeDir)}
	if err := fsutil.RemoveAll(w.own(scratchDir)); err != nil {
		return x, err
	}
	return x, os.MkdirAll(x.Dir, 0o700)
}

// store gives the last Reset's tree with some files read again and others gone.
// Git reads copies, away from any attributes or repository that a command made.
func (w *Worktree) store(ctx context.Context, present, gone []string) (git.Hash, error) {
	present, gone = slices.DeleteFunc(present, w.state.inModule), slices.DeleteFunc(gone, w.state.inModule)
	if len(present)+len(gone) == 0 {
		return w.repo.Resolve(ctx, w.state.Files.TreeOf())
	}
	x, err := w.scratch(w.repo)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(w.own(scratchDir))
	if err := git.CopyIndex(w.own(indexFile), x.File); err != nil {
		return "", err
	}
	// Attributes go last, so that files are read back by the rules that wrote them.
	for _, attributes := range []bool{false, true} {
		other := func(name string) bool { return attributes != (path.Base(name) == attributesFile) }
		if err := w.stage(ctx, x, slices.DeleteFunc(slices.Clone(present), other), slices.DeleteFunc(slices.Clone(gone), other)); err != nil {
			return "", err
		}
	}
	return x.WriteTree(ctx)
}

func (w *Worktree) stage(ctx context.Context, x git.Index, present, gone []string) error {
	deletions := make([]git.Change, len(gone))
	for i, name := range gone {
		deletions[i] = git.Change{Path: name, OldID: git.Hash(strings.Repeat("0", len(w.state.Head)))}
	}
	if err := x.Set(ctx, deletions); err != nil || len(present) == 0 {
		return err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	slices.Sort(present) // git adds to an index fastest in order
	for _, name := range present {
		if err := errors.Join(fsutil.IgnoreMissing(copyOut(root, name, filepath.Join(x.Dir, name))), context.Cause(ctx)); err != nil {
			return err
		}
	}
	return x.Update(ctx, present)
}

func copyOut(root *os.Root, name, to string) error {
	info, err := root.Lstat(name)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		return fsutil.WriteLink(target, to)
	case !info.Mode().IsRegular():
		return fs.ErrNotExist
	case info.Mode()&0o400 == 0:
		if err := root.Chmod(name, info.Mode()|0o400); err != nil {
			return err
		}
	}
	from, err := root.Open(name)
	if err != nil {
		return err
	}
	if err := fsutil.WriteCopy(from, to); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, time.Unix(1, 0)) // a time that no index entry has, so git reads it
}

// Modified lists the tracked files whose content or mode differs from the last Reset's.
func (w *Worktree) Modified(ctx context.Context) ([]string, error) {
	return locked(w, func() ([]string, error) {
		d, err := w.scan(ctx)
		w.seen = d
		if err != nil || len(d.edited()) == 0 {
			return nil, err
		}
		names := slices.DeleteFunc(d.edited(), func(name string) bool { return !w.state.inModule(name) })
		changed, err := w.rewritten(ctx, d.changed)
		if err != nil {
			return nil, err
		}
		tree, err := w.store(ctx, changed, slices.Clone(d.missing))
		if err != nil {
			return nil, err
		}
		changes, err := w.repo.Changes(ctx, w.state.Files, tree)
		for _, c := range changes {
			names = append(names, c.Path)
		}
		slices.Sort(names)
		return names, err
	})
}

// Touched gives a probe that tells whether a snapshot would differ from one taken now.
func (w *Worktree) Touched(ctx context.Context) (func(context.Context) (bool, error), error) {
	then, err := w.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (bool, error) {
		now, err := w.Snapshot(ctx)
		return err == nil && now != then, err
	}, nil
}
