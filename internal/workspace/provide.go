package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/fsutil"
	"belay/internal/git"
)

// Provision is what a worktree needs besides its tracked files.
type Provision struct {
	Copy []string // files of the user's checkout, as Pool.Copied lists them
	// Setup is a directory of the files that setup made, or "". It must never change.
	Setup string
	// Layers are directories in Setup that the sandbox supplies. They are not
	// copied here, and belay never looks inside them.
	Layers []string
	// Toolchains are further directories that the sandbox supplies.
	Toolchains []string
}

// provided is a file or directory that Provide made.
type provided struct {
	Stamp  stamp
	Source stamp // of the user's file, if this is a copy
}

func (p provided) copied() bool { return p.Source != stamp{} }

// Provide puts p's files in a worktree that has just been reset, and removes
// those of any other Provision. It gives the layers and toolchains that have a
// place there: a tracked file always wins.
func (w *Worktree) Provide(ctx context.Context, p Provision) (layers []string, err error) {
	return locked(w, func() ([]string, error) {
		err := w.provide(ctx, p)
		if err != nil {
			return nil, err
		}
		return slices.Clone(w.state.Layers), nil
	})
}

func (w *Worktree) provide(ctx context.Context, p Provision) error {
	s := w.state
	if p.Setup != "" { // Setup may have edited a copy.
		p.Copy = slices.DeleteFunc(slices.Clone(p.Copy), func(name string) bool { return fsutil.Exists(filepath.Join(p.Setup, name)) })
	}
	sources, err := w.sources(p.Copy)
	if err != nil {
		return err
	}
	layers := s.placesFor(slices.Concat(p.Layers, p.Toolchains))
	current := s.Setup == p.Setup && slices.Equal(s.Layers, layers) && (p.Setup != "" || !s.hasSetupFiles())
	if current && len(s.outdatedCopies(sources)) == 0 {
		return nil
	}
	if err := w.protect(ctx); err != nil {
		return err
	}
	var failure error // A copy that fails leaves the worktree usable.
	err = w.change(func() error {
		if !current {
			if err := w.removeSetup(); err != nil {
				return err
			}
		}
		if failure = w.copyIn(s.outdatedCopies(sources), sources); failure != nil || current {
			return nil
		}
		return w.copySetup(p, layers)
	})
	return errors.Join(failure, err)
}

// placesFor gives those of dirs that no tracked file stands in the way of.
func (s *state) placesFor(dirs []string) (free []string) {
	if len(dirs) == 0 {
		return nil
	}
	used := map[string]bool{}
	for name := range s.Tracked {
		addParents(used, name+"/")
	}
	for _, dir := range dirs {
		if !used[dir] && enclosing(s.Tracked, dir) == "" && !slices.Contains(free, dir) {
			free = append(free, dir)
		}
	}
	return free
}

func (s *state) hasSetupFiles() bool {
	for _, p := range s.Provided {
		if !p.copied() {
			return true
		}
	}
	return false
}

// removeSetup deletes all that setup made, its directories included.
func (w *Worktree) removeSetup() error {
	dirs := map[string]bool{}
	for name := range w.state.Provided {
		addParents(dirs, name+"/")
	}
	for _, layer := range w.state.Layers {
		addParents(dirs, layer)
	}
	files := w.state.withdrawSetup()
	return w.sweep(append(files, w.state.unneeded(slices.Collect(maps.Keys(dirs)))...))
}

func (w *Worktree) copySetup(p Provision, layers []string) error {
	s := w.state
	s.Setup, s.Layers = p.Setup, layers
	for _, layer := range layers {
		if err := os.MkdirAll(w.abs(layer), 0o777); err != nil {
			return err
		}
	}
	if p.Setup == "" {
		return nil
	}
	return fs.WalkDir(os.DirFS(p.Setup), ".", func(name string, entry fs.DirEntry, err error) error {
		_, tracked := s.Tracked[name]
		switch skip := tracked || slices.Contains(p.Layers, name) || slices.Contains(layers, name); {
		case err != nil || name == ".":
			return err
		case skip && entry.IsDir():
			return fs.SkipDir
		case skip, !entry.IsDir() && fsutil.Exists(w.abs(name)):
			return nil
		case entry.IsDir():
			s.Provided[name] = provided{Stamp: directory}
			return fsutil.MakeDirs(filepath.Dir(w.abs(name)), entry.Name())
		}
		if err := fsutil.CopyFile(filepath.Join(p.Setup, name), w.abs(name)); err != nil {
			return err
		}
		now, err := stampAt(w.abs(name))
		if err == nil {
			s.Provided[name] = provided{Stamp: now}
		}
		return fsutil.IgnoreMissing(err) // A socket or pipe is not copied.
	})
}

// TakeNew moves into dest all that commands have added since Provide, and the
// copies that they edited. It gives the tracked files that they touched.
func (w *Worktree) TakeNew(ctx context.Context, dest string) (touched []string, err error) {
	return locked(w, func() ([]string, error) {
		w.seen = nil
		d, err := w.scan(ctx)
		if err != nil {
			return nil, err
		}
		names := slices.Concat(w.state.unneeded(d.dirs), slices.Collect(maps.Keys(d.added)), d.spoiled)
		listed := setOf(names)
		for _, name := range names {
			if enclosing(listed, name) != "" || !fsutil.Exists(w.abs(name)) || w.obstacle(name) != "" {
				continue
			}
			to := filepath.Join(dest, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.Rename(w.abs(name), to)); err != nil {
				return nil, err
			}
		}
		return d.edited(), os.MkdirAll(dest, 0o700)
	})
}

// TrackedDirs lists the directories that hold tracked files, the root as ".".
func (w *Worktree) TrackedDirs() ([]string, error) {
	return locked(w, func() ([]string, error) {
		dirs := map[string]bool{".": true}
		for name := range w.state.Tracked {
			addParents(dirs, name)
		}
		return slices.Collect(maps.Keys(dirs)), nil
	})
}

// reworked lists the files that setup made and that were then edited.
func (w *Worktree) reworked(d *drift) map[string]stamp {
	edited := map[string]stamp{}
	for _, name := range d.spoiled {
		if now, _ := stampAt(w.abs(name)); now != (stamp{}) && !w.state.Provided[name].copied() {
			edited[name] = now
		}
	}
	return edited
}

// displaced gives the provided paths and layers that stand where changes put a file.
func (s *state) displaced(changes []git.Change) (names []string) {
	if len(s.Provided)+len(s.Layers) == 0 {
		return nil
	}
	added, layers := map[string]bool{}, setOf(s.Layers)
	for _, c := range changes {
		added[c.Path] = true
		if dir := enclosing(s.Provided, c.Path); dir != "" && !s.Provided[dir].Stamp.Mode.IsDir() {
			names = append(names, dir)
		} else if layer := enclosing(layers, c.Path); layer != "" {
			names = append(names, layer)
		}
	}
	for _, name := range slices.AppendSeq(slices.Clone(s.Layers), maps.Keys(s.Provided)) {
		if added[name] || enclosing(added, name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// withdraw forgets provided paths, and gives the files to delete. What setup
// made goes as a whole, and the next Provide brings it back.
func (s *state) withdraw(names []string) (files []string) {
	for _, name := range names {
		if p, ok := s.Provided[name]; ok && p.copied() {
			delete(s.Provided, name)
			files = append(files, name)
		} else if ok || slices.Contains(s.Layers, name) {
			files = append(files, s.withdrawSetup()...)
		}
	}
	return files
}

// withdrawSetup gives setup's files and layers. Its other directories may hold tracked files too.
func (s *state) withdrawSetup() (files []string) {
	files, s.Setup, s.Layers = s.Layers, "", nil
	for name, p := range s.Provided {
		if !p.copied() {
			delete(s.Provided, name)
			if !p.Stamp.Mode.IsDir() {
				files = append(files, name)
			}
		}
	}
	return files
}
