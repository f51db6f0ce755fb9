package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"

	"belay/internal/git"
)

// Provision is what a worktree needs besides its tracked files.
type Provision struct {
	Copy  []string                    // files of the user's checkout, as Pool.Copied lists them
	Key   string                      // changes when Setup must run again
	Setup func(context.Context) error // nil if there is none; it must not call the worktree's methods
	// Portable tells whether a file that Setup made is good for any commit with the
	// same Key. If one is not, Setup runs again for each. Nil says that all are.
	Portable func(name string) bool
}

// provided is a file or directory that Provide made.
type provided struct {
	Stamp  stamp
	Source stamp // of the user's file, if this is a copy
}

func (p provided) copied() bool { return p.Source != stamp{} }

// Provide copies files in, and runs Setup unless what it made for Key is still
// here, unchanged. What Setup does to the snapshot's files is undone.
func (w *Worktree) Provide(ctx context.Context, p Provision) error {
	return w.do(func() error { return w.provide(ctx, p) })
}

// Built reports that Setup last made something that is not portable.
func (w *Worktree) Built() bool {
	built, _ := locked(w, func() (bool, error) { return w.state != nil && w.state.BuiltFrom != "", nil }) // a released one holds nothing
	return built
}

// DropCopies removes the user's files that an earlier Provide copied in.
func (w *Worktree) DropCopies() error {
	return w.do(func() error {
		names := w.state.outdatedCopies(nil)
		if len(names) == 0 {
			return nil
		}
		return w.change(func() error { return w.copyIn(names, nil) })
	})
}

// reworked lists the files that Setup made and that were then edited, other than installed dependencies.
func (w *Worktree) reworked(d *drift) map[string]stamp {
	edited := map[string]stamp{}
	if p := w.provision; p != nil && p.Portable != nil {
		for _, name := range d.spoiled {
			if now, _ := stampAt(w.abs(name)); now != (stamp{}) && !w.state.Provided[name].copied() && !p.Portable(name) {
				edited[name] = now
			}
		}
	}
	return edited
}

func (w *Worktree) provide(ctx context.Context, p Provision) error {
	w.provision = &p
	s := w.state
	sources, err := w.sources(p.Copy)
	if err != nil {
		return err
	}
	outdated := s.outdatedCopies(sources)
	setUp := s.SetUp && s.Key == p.Key && (s.BuiltFrom == "" || s.BuiltFrom == s.Files)
	if len(outdated) == 0 && (p.Setup != nil && setUp || p.Setup == nil && !s.SetUp) {
		return nil
	}
	if err := w.protect(ctx); err != nil {
		return err
	}
	var failure error // of a copy or of Setup, which leaves the worktree usable
	err = w.change(func() error {
		if p.Setup == nil || !setUp {
			if err := w.remove(s.withdrawSetup()...); err != nil {
				return err
			}
			outdated = s.outdatedCopies(sources)
		}
		if failure = w.copyIn(outdated, sources); failure != nil || p.Setup == nil || setUp {
			return nil
		}
		return w.setUp(ctx, p, &failure)
	})
	return errors.Join(failure, err)
}

// setUp runs Setup and records what it made, or removes that if it failed.
func (w *Worktree) setUp(ctx context.Context, p Provision, failure *error) error {
	s, finish := w.state, context.WithoutCancel(ctx)
	before, err := w.scan(finish)
	if err != nil {
		return err
	}
	tree := s.Files
	if len(before.edited())+len(before.added) > 0 {
		if tree, err = w.snapshot(finish); err != nil {
			return err
		}
	}
	*failure = p.Setup(ctx)
	after, err := w.scan(finish)
	if err != nil {
		return err
	}
	s.noteMade(before, after)
	if err := w.restampCopies(after.spoiled); err != nil {
		return err
	}
	s.SetUp, s.Key, s.Mixed = true, p.Key, len(before.added)+len(before.spoiled) > 0
	for name, made := range s.Provided {
		if p.Portable != nil && !made.copied() && !made.Stamp.Mode.IsDir() && !p.Portable(name) {
			s.BuiltFrom = s.Files
			break
		}
	}
	if *failure != nil {
		if err := w.remove(s.withdrawSetup()...); err != nil {
			return err
		}
	}
	if len(after.edited())+len(before.added) == 0 {
		return nil
	}
	return w.revert(finish, tree)
}

func (s *state) noteMade(before, after *drift) {
	for name, now := range after.added {
		if _, existed := before.added[name]; !existed {
			s.Provided[name] = provided{Stamp: now}
		}
	}
	existed := setOf(before.dirs)
	for _, dir := range after.dirs {
		if !existed[dir] {
			s.Provided[dir] = provided{Stamp: directory}
		}
	}
}

// revert makes the snapshot's files those of tree again.
func (w *Worktree) revert(ctx context.Context, tree string) error {
	now, err := w.snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := w.repo.Changes(ctx, tree, now)
	if err != nil {
		return err
	}
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return w.restore(ctx, tree, names)
}

// displaced gives the provided paths that stand where changes put a file.
func (s *state) displaced(changes []git.Change) (names []string) {
	if len(s.Provided) == 0 {
		return nil
	}
	added := map[string]bool{}
	for _, c := range changes {
		added[c.Path] = true
		if dir := enclosing(s.Provided, c.Path); dir != "" && !s.Provided[dir].Stamp.Mode.IsDir() {
			names = append(names, dir)
		}
	}
	for name := range s.Provided {
		if added[name] || enclosing(added, name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// withdraw forgets provided paths, and gives the files to delete. What Setup
// made goes as a whole, since only Setup can make any of it again.
func (s *state) withdraw(names []string) (files []string) {
	for _, name := range names {
		if p, ok := s.Provided[name]; ok && p.copied() {
			delete(s.Provided, name)
			files = append(files, name)
		} else if ok {
			files = append(files, s.withdrawSetup()...)
		}
	}
	return files
}

// withdrawSetup leaves directories out of the files to delete: they may hold others by now.
func (s *state) withdrawSetup() (files []string) {
	s.SetUp, s.Key, s.Mixed, s.BuiltFrom = false, "", false, ""
	for _, name := range slices.Collect(maps.Keys(s.Provided)) {
		if p := s.Provided[name]; !p.copied() {
			if delete(s.Provided, name); !p.Stamp.Mode.IsDir() {
				files = append(files, name)
			}
		}
	}
	return files
}
