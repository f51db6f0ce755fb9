package workspace

import (
	"crypto/sha256"
	"io"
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

// sameContent reports whether two regular files have the same bytes and executable bit.
func sameContent(a, b string) bool {
	first, _ := stampAt(a)
	second, _ := stampAt(b)
	if first.Size != second.Size || !first.Mode.IsRegular() || !second.Mode.IsRegular() || (first.Mode^second.Mode)&0o100 != 0 {
		return false
	}
	sum := digest(a)
	return sum != "" && sum == digest(b)
}

// digest is empty for a file that cannot be read.
func digest(file string) string {
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}
