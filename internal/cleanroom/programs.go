package cleanroom

import (
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/check"
	"belay/internal/fsutil"
)

// MissingPrograms lists the programs that a command needs, and would not find on the sandbox's PATH.
func (w *Worktree) MissingPrograms(command string) []string {
	var dirs []string
	for _, pair := range w.env.confiner.Environ(w.Policy) {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			for _, dir := range filepath.SplitList(path) {
				dirs = append(dirs, w.hostPaths(dir)...)
			}
		}
	}
	needed := check.Missing(command, w.env.confiner.Path(w.Policy), nil)
	return slices.DeleteFunc(needed, func(name string) bool {
		// A broken link counts, since it may lead to a path that exists only in the sandbox.
		return slices.ContainsFunc(dirs, func(dir string) bool { return fsutil.Exists(filepath.Join(dir, name)) })
	})
}

// hostPaths lists the directories of the host whose files commands see in dir.
func (w *Worktree) hostPaths(dir string) (paths []string) {
	c, p := w.env.confiner, w.Policy
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Path(p), dir)
	}
	shownAt := func(target, source string) {
		if source != "" && fsutil.Within(target, dir) {
			paths = append(paths, source+dir[len(target):])
		}
	}
	shownAt(c.Path(p), w.Pooled.Dir)
	shownAt(c.Home(p), p.HomeLayer)
	for _, l := range p.Layers {
		shownAt(filepath.Join(c.Path(p), l.Path), l.Source)
	}
	if !fsutil.Within(c.Path(p), dir) {
		paths = append(paths, dir)
	}
	return paths
}
