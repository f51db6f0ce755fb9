package workspace

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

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

// removeAll also deletes read-only directories, such as Go's module cache has.
func removeAll(name string) error {
	if unlessMissing(os.RemoveAll(name)) == nil {
		return nil
	}
	_ = filepath.WalkDir(name, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // the second try reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(name)
}

// emptyDir leaves dir itself in place, since a shell or a sandbox may have it open.
func emptyDir(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return errors.Join(removeAll(dir), os.MkdirAll(dir, 0o700))
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		err = errors.Join(err, removeAll(filepath.Join(dir, e.Name())))
	}
	return err
}

// remove deletes paths of the worktree, except those that lie beyond a link.
func (w *Worktree) remove(names ...string) error {
	for _, name := range names {
		if w.obstacle(name) != "" {
			continue
		}
		if err := removeAll(w.abs(name)); err != nil {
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

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o600)
}

func writeLink(target, name string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.Symlink(target, name)
}

// writeCopy makes a new file with the content and permissions of from, which it closes.
func writeCopy(from *os.File, name string) error {
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o400)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Size is the bytes of the files under dir. It follows no link.
func Size(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // files come and go in a worktree that is in use
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
