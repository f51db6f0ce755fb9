package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"belay/internal/fsutil"
	"belay/internal/git"
)

const attributesFile = ".gitattributes"

var errStartOver = errors.New("the worktree must be checked out afresh")

// Reset makes HEAD the commit head, and the files those of the commit or tree
// files, or of head if that is "". It removes everything else but what Provide
// put there and nothing has changed since; call Provide next to fill any gap.
// Claimed work is saved first.
func (w *Worktree) Reset(ctx context.Context, head, files git.Hash) error {
	w.Disturb()
	return w.Advance(ctx, head, files)
}

// Disturb says that something may be about to write in the worktree.
func (w *Worktree) Disturb() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen, w.untouched = nil, false
}

// Advance is Reset for a holder who calls Disturb before anything runs in the
// worktree. It trusts the last look at the files since then, if there was one.
func (w *Worktree) Advance(ctx context.Context, head, files git.Hash) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.held(); err != nil {
		return err
	}
	head, err := w.identify(ctx, string(head))
	if err != nil {
		return err
	}
	if files, err = w.identify(ctx, string(cmp.Or(files, head))); err != nil {
		return err
	}
	return w.reset(ctx, head, string(files))
}

func (w *Worktree) identify(ctx context.Context, rev string) (git.Hash, error) {
	if git.IsID(rev) {
		return git.Hash(rev), nil
	}
	return w.repo.Resolve(ctx, rev)
}

func (w *Worktree) reset(ctx context.Context, head git.Hash, files string) error {
	if err := w.protect(ctx); err != nil {
		return err
	}
	if w.untouched && w.seen != nil && w.state != nil && w.state.Head == head && w.state.Files == git.Hash(files) {
		return nil
	}
	// This overlaps the checkout. Whoever needs the result meets any error again.
	go func() { _, _ = w.pool.cloneInfo(ctx, w.repo) }()
	var d *drift
	if w.state == nil {
		_, _ = w.resume() // Claimed work was saved when the slot was taken, so a state that cannot be read only costs a checkout.
	}
	if w.state != nil && w.state.Dir == w.Dir {
		if d = w.seen; d == nil || len(w.state.Modules) > 0 {
			d, _ = w.scan(ctx) // what cannot be read is checked out afresh
		}
	}
	finish := func() error {
		if err := w.makeGitDir(ctx); err != nil {
			return err
		}
		return w.setClaim(claim{Ref: w.claim.Ref, Pinned: w.claim.Pinned})
	}
	var err error
	if d != nil && w.state.Head == head && w.state.Files == git.Hash(files) && w.state.intact(d) {
		err = finish()
	} else {
		err = w.change(func() error {
			// An update can fail where a checkout would not, as when git has pruned the old files.
			if d == nil || w.update(ctx, d, files) != nil {
				if err := w.checkOut(ctx, files); err != nil {
					return err
				}
			}
			w.state.Head, w.state.Files = head, git.Hash(files)
			return finish()
		})
	}
	w.seen, w.untouched = nil, err == nil
	if err == nil {
		w.seen = &drift{added: map[string]stamp{}}
	}
	return err
}

// intact reports that an update to the same files would have nothing to do.
func (s *state) intact(d *drift) bool {
	return len(d.changed)+len(d.missing)+len(d.spoiled)+len(d.added)+len(s.Modules) == 0 && len(s.unneeded(d.dirs)) == 0
}

// checkOut writes every file.
func (w *Worktree) checkOut(ctx context.Context, files string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	w.state = newState(w.Dir)
	if err := errors.Join(fsutil.EmptyDir(w.Dir), fsutil.RemoveAll(w.own(modulesDir)), fsutil.RemoveAll(w.own(indexFile)), fsutil.RemoveAll(w.own(indexFile+".lock"))); err != nil {
		return err
	}
	if err := w.unpack(ctx, w.index(), ".", files); err != nil {
		return err
	}
	return w.track(ctx, ".")
}

// track takes every file under dir as tracked.
func (w *Worktree) track(ctx context.Context, dir string) error {
	return walk(ctx, w.Dir, dir, nil, func(name string, s stamp) {
		if !s.Mode.IsDir() {
			w.state.Tracked[name] = s
		}
	})
}

// update writes only the files that differ from what is there.
func (w *Worktree) update(ctx context.Context, d *drift, files string) (err error) {
	s := w.state
	var changes []git.Change
	if git.Hash(files) != s.Files {
		if changes, err = w.repo.Changes(ctx, s.Files, git.Hash(files)); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(changes, upsets) || !w.modulesIntact(ctx, d) {
		return errStartOver
	}
	if w.ignoresCase() && slices.ContainsFunc(changes, git.Change.Added) {
		entries, err := w.repo.Files(ctx, files)
		if err = cmp.Or(err, refuseCaseTwins(entries)); err != nil {
			return err
		}
	}
	write := setOf(d.edited())
	stale := slices.AppendSeq(slices.Clone(d.changed), maps.Keys(d.added))
	dirs := setOf(d.dirs)
	for _, c := range changes {
		write[c.Path] = true
		if c.Deleted() {
			delete(write, c.Path)
			delete(s.Tracked, c.Path)
		}
		stale = append(stale, c.Path)
	}
	stale = append(stale, s.withdraw(append(d.spoiled, s.displaced(changes)...))...)
	for _, name := range stale {
		addParents(dirs, name)
	}
	delete(dirs, ".")
	if err := w.sweep(slices.Concat(stale, s.unneeded(slices.Collect(maps.Keys(dirs))))); err != nil {
		return err
	}
	if err := w.index().Set(ctx, changes); err != nil {
		return err
	}
	return w.write(ctx, slices.Sorted(maps.Keys(write)))
}

// upsets tells whether a change reaches beyond its own path.
func upsets(c git.Change) bool {
	return path.Base(c.Path) == attributesFile || c.OldMode == git.ModeSubmodule || c.NewMode == git.ModeSubmodule
}

func (w *Worktree) write(ctx context.Context, names []string) (err error) {
	if err := w.index().Checkout(ctx, names); err != nil {
		return err
	}
	for _, name := range names {
		if w.state.Tracked[name], err = stampAt(w.abs(name)); err != nil {
			return err
		}
	}
	return nil
}

// unneeded gives those of dirs that hold nothing of the state's.
func (s *state) unneeded(dirs []string) []string {
	if len(dirs) == 0 {
		return nil
	}
	needed := make(map[string]bool, len(dirs))
	for name := range s.Tracked {
		addParents(needed, name)
	}
	for name := range s.Provided {
		addParents(needed, name+"/")
	}
	for _, name := range slices.AppendSeq(slices.Clone(s.Layers), maps.Keys(s.Modules)) {
		addParents(needed, name+"/")
	}
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return needed[dir] })
}

// sweep removes paths, with one call for all that a listed directory holds.
func (w *Worktree) sweep(names []string) error {
	listed := setOf(names)
	return w.remove(slices.DeleteFunc(names, func(name string) bool { return enclosing(listed, name) != "" })...)
}
