package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"belay/internal/fsutil"
)

// stamp changes whenever a file does. No command can set Changed, the inode's change time.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    fs.FileMode
}

// directory is every directory's stamp: only what is in it counts.
var directory = stamp{Mode: fs.ModeDir}

// tooDeep is the stamp of a directory whose files may have paths longer than the system allows. It is not entered.
var tooDeep = stamp{Mode: fs.ModeIrregular}

// longestDir is the system's limit for a path, less room for a file's name and for the prefix of a copy.
func longestDir() int {
	const room = 255 + 32
	if runtime.GOOS == "darwin" {
		return 1024 - room
	}
	return 4096 - room
}

func stampOf(info fs.FileInfo) stamp {
	if info.IsDir() {
		return directory
	}
	s := stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Mode: info.Mode()}
	s.Changed, s.Inode = fsutil.Identity(info)
	return s
}

func stampAt(file string) (stamp, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return stamp{}, err
	}
	return stampOf(info), nil
}

// storable tells a file or link from what git has no way to store.
func (s stamp) storable() bool { return s.Mode.IsRegular() || s.Mode&fs.ModeSymlink != 0 }

// outlast waits for the file system's clock, as read from file, to pass a
// stamp's time. A write within the same tick would leave the stamp as it is.
func outlast(file string, changed int64) error {
	const coarsestTick = 2 * time.Second
	for start := time.Now(); time.Since(start) < coarsestTick; time.Sleep(time.Millisecond / 2) {
		if now, err := stampAt(file); err != nil || now.Changed > changed {
			return err
		}
		if err := os.Chtimes(file, time.Time{}, time.Now()); err != nil {
			return err
		}
	}
	return nil
}

// walk calls visit, one call at a time, for everything under dir of root but
// root's own .git and what the directories in skip hold. It reads directories in parallel, and follows no link.
func walk(ctx context.Context, root, dir string, skip []string, visit func(string, stamp)) error {
	var (
		group   sync.WaitGroup
		mu      sync.Mutex
		failure error
		readers = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))
		descend func(dir string)
	)
	descend = func(dir string) {
		readers <- struct{}{}
		infos, err := readDir(filepath.Join(root, dir))
		<-readers
		mu.Lock()
		defer mu.Unlock()
		if failure == nil {
			failure = errors.Join(err, context.Cause(ctx))
		}
		for _, info := range infos {
			name := path.Join(dir, info.Name())
			if failure != nil || name == ".git" {
				continue
			}
			if info.IsDir() && len(root)+len(name) > longestDir() {
				visit(name, tooDeep)
				continue
			}
			visit(name, stampOf(info))
			if info.IsDir() && !slices.Contains(skip, name) {
				if info.Mode()&0o700 != 0o700 {
					_ = os.Chmod(filepath.Join(root, name), info.Mode()|0o700) // if it is still closed, reading it says so
				}
				group.Go(func() { descend(name) })
			}
		}
	}
	_ = os.Chmod(root, 0o700) // a command may have closed it
	descend(dir)
	group.Wait()
	return failure
}

func readDir(dir string) ([]fs.FileInfo, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, fsutil.IgnoreMissing(err)
	}
	defer f.Close()
	infos, err := f.Readdir(-1)
	return infos, fsutil.IgnoreMissing(err)
}

// drift is how a worktree differs from its state.
type drift struct {
	changed, missing []string         // tracked files
	spoiled          []string         // provided files, changed or missing
	added            map[string]stamp // whatever else is not a directory
	dirs             []string         // every directory
}

func (w *Worktree) scan(ctx context.Context) (*drift, error) {
	d := &drift{added: map[string]stamp{}}
	s := w.state
	tracked, provided := make([]string, 0, len(s.Tracked)), make([]string, 0, len(s.Provided))
	err := walk(ctx, w.Dir, ".", s.Layers, func(name string, now stamp) {
		if now.Mode.IsDir() {
			d.dirs = append(d.dirs, name)
		}
		if was, ok := s.Tracked[name]; ok && now.storable() {
			tracked = append(tracked, name)
			if now != was {
				d.changed = append(d.changed, name)
			}
		} else if was, ok := s.Provided[name]; ok && was.Stamp.Mode.IsDir() == now.Mode.IsDir() {
			provided = append(provided, name)
			if now != was.Stamp {
				d.spoiled = append(d.spoiled, name)
			}
		} else if !now.Mode.IsDir() {
			d.added[name] = now
		}
	})
	if err != nil {
		return nil, err
	}
	d.missing, d.spoiled = absent(s.Tracked, tracked), append(d.spoiled, absent(s.Provided, provided)...)
	return d, nil
}

// absent gives the keys of known that were not seen.
func absent[T any](known map[string]T, seen []string) (names []string) {
	if len(seen) == len(known) {
		return nil
	}
	found := setOf(seen)
	for name := range known {
		if !found[name] {
			names = append(names, name)
		}
	}
	return names
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// edited gives the tracked files that are changed or missing.
func (d *drift) edited() []string { return slices.Concat(d.changed, d.missing) }
