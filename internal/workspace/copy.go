package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/problem"
	"belay/internal/text"
)

const includeFile = ".worktreeinclude"

// Copied lists the ignored files of the user's checkout that match
// gitignore-style patterns or the lines of .worktreeinclude.
func (p *Pool) Copied(ctx context.Context, patterns []string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(p.repo.Root, includeFile))
	if err == nil {
		data, err = text.Decode(data)
	}
	if fsutil.IgnoreMissing(err) != nil {
		return nil, problem.New(problem.Usage, "cannot read %s: %w", includeFile, err)
	}
	var all []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			all = append(all, line)
		}
	}
	all = append(all, patterns...)
	for i, pattern := range all {
		if rest, ok := strings.CutPrefix(pattern, "./"); ok {
			all[i] = "/" + rest // git would match nothing
		}
	}
	names, err := p.repo.Untracked(ctx, all)
	if err != nil {
		return nil, err
	}
	ignored, err := p.repo.Ignored(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool { return !ignored[name] }), err
}

// sources stamps those of the user's files that exist and have a place in the worktree.
func (w *Worktree) sources(names []string) (map[string]stamp, error) {
	sources := make(map[string]stamp, len(names))
	for _, name := range names {
		if !git.ValidPath(name) || inGitDir(name) {
			return nil, problem.New(problem.Usage, "cannot copy %s: it is not a path inside the checkout", text.Line(name))
		}
		if _, tracked := w.state.Tracked[name]; tracked || enclosing(w.state.Tracked, name) != "" {
			continue
		}
		from := filepath.Join(w.repo.Root, name)
		s, err := stampAt(from)
		if fsutil.IgnoreMissing(err) != nil {
			return nil, err
		}
		if s.Mode&fs.ModeSymlink != 0 && !localLink(from, name) {
			if info, err := os.Stat(from); err == nil && info.Mode().IsRegular() {
				s = stampOf(info) // the link would lead elsewhere from a worktree, so its file is copied
			}
		}
		if err == nil && s.storable() {
			sources[name] = s
		}
	}
	return sources, nil
}

func localLink(file, name string) bool {
	target, err := os.Readlink(file)
	return err == nil && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target))
}

// outdatedCopies gives the copies to make, make again or delete.
func (s *state) outdatedCopies(sources map[string]stamp) (names []string) {
	for name, source := range sources {
		if s.Provided[name].Source != source {
			names = append(names, name)
		}
	}
	for name, p := range s.Provided {
		if _, wanted := sources[name]; p.copied() && !wanted {
			names = append(names, name)
		}
	}
	return names
}

func (w *Worktree) copyIn(names []string, sources map[string]stamp) error {
	for _, name := range names {
		if now, _ := stampAt(w.abs(name)); now.Mode.IsDir() || w.obstacle(name) != "" {
			continue
		}
		if err := w.remove(name); err != nil {
			return err
		}
		delete(w.state.Provided, name)
		source, wanted := sources[name]
		if !wanted {
			continue
		}
		w.state.Provided[name] = provided{Source: source} // even half a copy stays out of snapshots
		if err := w.copyFile(name, source); err != nil {
			return fmt.Errorf("cannot copy %s: %w", text.Line(name), err)
		}
		if err := w.restampCopies([]string{name}); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) copyFile(name string, source stamp) error {
	from := filepath.Join(w.repo.Root, name)
	if source.Mode.IsRegular() {
		f, err := os.Open(from)
		if err != nil {
			return err
		}
		return fsutil.WriteCopy(f, w.abs(name))
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) && !localLink(from, name) {
		target = filepath.Join(filepath.Dir(from), target)
	}
	return fsutil.WriteLink(target, w.abs(name))
}

// restampCopies accepts copies as they now are.
func (w *Worktree) restampCopies(names []string) error {
	for _, name := range names {
		now, err := stampAt(w.abs(name))
		if fsutil.IgnoreMissing(err) != nil {
			return err
		}
		if p := w.state.Provided[name]; p.copied() {
			w.state.Provided[name] = provided{Stamp: now, Source: p.Source}
		}
	}
	return nil
}
