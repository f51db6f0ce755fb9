package workspace

import (
	"iter"
	"os"
	"strings"

	"belay/internal/fsutil"
)

// parents yields the directories above a slash-separated path, nearest first.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := strings.LastIndexByte(name, '/'); end > 0 && yield(name[:end]); {
			end = strings.LastIndexByte(name[:end], '/')
		}
	}
}

// addParents puts the directories above name in a set that only it fills.
func addParents(dirs map[string]bool, name string) {
	for dir := range parents(name) {
		if dirs[dir] {
			return
		}
		dirs[dir] = true
	}
}

// enclosing gives the nearest directory above name that is a key of dirs, or "".
func enclosing[T any](dirs map[string]T, name string) string {
	for dir := range parents(name) {
		if _, ok := dirs[dir]; ok {
			return dir
		}
	}
	return ""
}

// remove deletes paths of the worktree, except those that lie beyond a link.
func (w *Worktree) remove(names ...string) error {
	for _, name := range names {
		if w.obstacle(name) != "" {
			continue
		}
		if err := fsutil.RemoveAll(w.abs(name)); err != nil {
			return err
		}
	}
	return nil
}

// obstacle gives the outermost link or file that stands where name needs a directory, or "".
func (w *Worktree) obstacle(name string) (found string) {
	for dir := range parents(name) {
		if info, err := os.Lstat(w.abs(dir)); err == nil && !info.IsDir() {
			found = dir
		}
	}
	return found
}

// replaceFile writes a file whole or not at all. The caller holds a lock that covers it.
func replaceFile(name string, data []byte) error {
	if err := os.WriteFile(name+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
