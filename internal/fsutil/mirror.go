package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Mirror makes dest a copy of the directories in sources. Where several have a
// file, the first wins. Whatever else dest holds is deleted.
//
// A file of dest is left in place if it matches its source in size, time and
// mode, and has not changed since the time since. Give the time at which the
// last Mirror of the same sources ended, or the zero time to copy everything.
func Mirror(dest string, sources []string, since time.Time) error {
	if info, err := os.Lstat(dest); err != nil || !info.IsDir() {
		if err := EmptyDir(dest); err != nil {
			return err
		}
	} else if info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(dest, info.Mode()|0o700) // If it is still closed, reading it says so.
	}
	wanted, err := mergedEntries(sources)
	if err != nil {
		return err
	}
	present, err := readDir(dest)
	if err != nil {
		return err
	}
	for _, have := range present {
		want, ok := wanted[have.Name()]
		changed, _ := Identity(have)
		switch {
		case ok && want.info.IsDir():
		case ok && sameFile(have, want.info) && !since.IsZero() && changed < since.UnixNano():
			delete(wanted, have.Name())
		default:
			if err := RemoveAll(filepath.Join(dest, have.Name())); err != nil {
				return err
			}
		}
	}
	for name, want := range wanted {
		if want.info.IsDir() {
			err = Mirror(filepath.Join(dest, name), want.paths, since)
		} else {
			err = CopyFile(want.paths[0], filepath.Join(dest, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mergedEntry is a file, or a directory with each of its sources.
type mergedEntry struct {
	info  fs.FileInfo
	paths []string
}

func mergedEntries(dirs []string) (map[string]mergedEntry, error) {
	merged := map[string]mergedEntry{}
	for _, dir := range dirs {
		infos, err := readDir(dir)
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			path := filepath.Join(dir, info.Name())
			if first, seen := merged[info.Name()]; !seen {
				merged[info.Name()] = mergedEntry{info, []string{path}}
			} else if first.info.IsDir() && info.IsDir() {
				merged[info.Name()] = mergedEntry{first.info, append(first.paths, path)}
			}
		}
	}
	return merged, nil
}

func readDir(dir string) ([]fs.FileInfo, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, IgnoreMissing(err)
	}
	defer f.Close()
	return f.Readdir(-1)
}

// sameFile is never true of links, whose times a copy does not keep.
func sameFile(a, b fs.FileInfo) bool {
	return a.Mode().IsRegular() && a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// CopyFile copies a file with its time, or a link, to a new path. It skips
// anything else, such as a socket.
func CopyFile(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return WriteLink(target, to)
	case !info.Mode().IsRegular():
		return nil
	}
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	if err := WriteCopy(f, to); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// AddTree gives dest, by hard links, each file of source that it lacks or has
// in another version. It deletes nothing else.
func AddTree(dest, source string) error {
	if err := MakeDirs(filepath.Dir(dest), filepath.Base(dest)); err != nil {
		return err
	}
	infos, err := readDir(source)
	if err != nil {
		return err
	}
	for _, info := range infos {
		from, to := filepath.Join(source, info.Name()), filepath.Join(dest, info.Name())
		have, _ := os.Lstat(to)
		switch {
		case info.IsDir():
			err = AddTree(to, from)
		case have != nil && sameFile(have, info):
		default:
			if err = RemoveAll(to); err == nil && (!info.Mode().IsRegular() || os.Link(from, to) != nil) {
				err = CopyFile(from, to)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MoveChanged moves into dest each file and link of source that has changed
// since a time, or all of them for the zero time. It leaves directories where
// they are, and makes in dest only those that it needs.
func MoveChanged(dest, source string, since time.Time) error {
	_ = os.Chmod(source, 0o700) // If a command has closed it for good, reading it says so.
	infos, err := readDir(source)
	for _, info := range infos {
		from, to := filepath.Join(source, info.Name()), filepath.Join(dest, info.Name())
		switch changed, _ := Identity(info); {
		case err != nil:
			return err
		case info.IsDir():
			err = MoveChanged(to, from, since)
		case info.Mode().Type()&^fs.ModeSymlink != 0: // An overlay records a deletion as a device.
		case since.IsZero() || changed >= since.UnixNano():
			err = errors.Join(os.MkdirAll(dest, 0o700), os.Rename(from, to))
		}
	}
	return err
}
