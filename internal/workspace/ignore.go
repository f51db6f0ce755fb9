package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/git"
)

const (
	ignoreFile     = ".gitignore"
	largestBlanket = 4 << 10 // bytes in an ignore file that says only "*"
)

func inGitDir(name string) bool { return strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") }

// newFiles gives the added files that belong in a snapshot.
func (w *Worktree) newFiles(ctx context.Context, d *drift) ([]string, error) {
	shut := w.selfIgnoring(d)
	var names []string
	for name, s := range d.added {
		if !s.storable() || inGitDir(name) || w.state.inModule(name) {
			continue
		}
		// The ignore file itself goes in, so that the directory does not pass unnoticed.
		if dir := enclosing(shut, name); dir == "" || name == dir+"/"+ignoreFile && !shut[dir] && enclosing(shut, dir) == "" {
			names = append(names, name)
		}
	}
	return w.unignored(ctx, w.repo, w.state.Head, names)
}

// selfIgnoring finds the new directories that ignore all their own content, and
// tells for each whether it is marked as a tool's cache or environment.
func (w *Worktree) selfIgnoring(d *drift) map[string]bool {
	untracked := func(name string) stamp {
		if s, ok := d.added[name]; ok {
			return s
		}
		return w.state.Provided[name].Stamp
	}
	shut := map[string]bool{}
	for _, dir := range d.dirs {
		if s := untracked(dir + "/" + ignoreFile); s.Mode.IsRegular() && s.Size > 0 && s.Size < largestBlanket && blanket(w.abs(dir+"/"+ignoreFile)) {
			shut[dir] = untracked(dir+"/CACHEDIR.TAG") != stamp{} || untracked(dir+"/pyvenv.cfg") != stamp{}
		}
	}
	if len(shut) > 0 {
		for name := range w.state.Tracked {
			for dir := range parents(name) {
				delete(shut, dir)
			}
		}
	}
	return shut
}

// blanket tells whether an ignore file ignores everything, itself perhaps aside.
func blanket(file string) bool {
	data, _ := os.ReadFile(file) // what cannot be read ignores nothing
	all := false
	for line := range strings.Lines(string(data)) {
		switch line = strings.TrimSpace(line); {
		case line == "*", line == "/*", line == "**":
			all = true
		case strings.HasPrefix(line, "!") && line != "!"+ignoreFile:
			all = false
		}
	}
	return all
}

// unignored drops the names that the ignore files of a commit ignore.
func (w *Worktree) unignored(ctx context.Context, repo *git.Repo, commit git.Hash, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	above := map[string]bool{".": true}
	for _, name := range names {
		addParents(above, name)
	}
	dirs := slices.Collect(maps.Keys(above))
	objects := make([]string, len(dirs))
	for i, dir := range dirs {
		objects[i] = string(commit) + ":" + path.Join(dir, ignoreFile)
	}
	contents, err := repo.ReadObjects(ctx, objects...)
	if err != nil {
		return nil, err
	}
	rules, err := w.scratch(repo)
	if err != nil {
		return nil, err
	}
	for i, data := range contents {
		if data != nil {
			if err := fsutil.WriteFile(filepath.Join(rules.Dir, dirs[i], ignoreFile), data); err != nil {
				return nil, err
			}
		}
	}
	ignored, err := rules.Ignored(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool { return ignored[name] }), err
}
