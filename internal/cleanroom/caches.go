package cleanroom

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/fsutil"
)

// cacheStore holds what every sandbox's ~/.cache starts with: the downloads and
// builds of bases, and of trees that earned a gate. It is shared between processes.
//
// A directory must not change while it is the lower layer of an overlay mount. So
// additions wait in "new-…" directories until the next open. That merges them into
// the newest "version-N" if nobody is using it, and otherwise into a copy of it
// that is made of hard links. A merge that a crash cuts short is done again.
type cacheStore struct{ dir string }

const (
	additionPrefix = "new-"
	versionPrefix  = "version-"

	// A tool's own deletions never reach the store, so without a limit it would only grow.
	mostCacheBytes = 16 << 30
	// measureEvery limits how often the store is walked. The time of measuredFile says when it last was.
	measureEvery = 24 * time.Hour
	measuredFile = "measured"
)

// overgrown reports a store that is over its limit, and goes on doing so until it is emptied.
func (s cacheStore) overgrown() bool {
	marker := filepath.Join(s.dir, measuredFile)
	info, err := os.Stat(marker)
	if err == nil && time.Since(info.ModTime()) < measureEvery {
		return false
	}
	if err == nil && fsutil.Size(s.dir) > mostCacheBytes {
		return true
	}
	_ = os.WriteFile(marker, []byte("\n"), 0o600) // There may be no store yet.
	return false
}

// resultCaches match where, in ~/.cache, tools keep the results of tests, which they would replay and not run.
// Turborepo and Nx keep theirs in the worktree.
var resultCaches = []string{"gradle/caches/build-cache-*"}

// removeResults follows no link out of dir, whose files a check wrote.
func removeResults(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fsutil.IgnoreMissing(err)
	}
	defer root.Close()
	for _, glob := range resultCaches {
		names, _ := fs.Glob(root.FS(), glob) // The patterns are valid.
		for _, name := range names {
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	return err
}

// add moves a directory of cache files into the store, but for the results of tests.
func (s cacheStore) add(dir string) error {
	if err := removeResults(dir); err != nil {
		return fmt.Errorf("cannot add to the shared cache: %w", err)
	}
	if fsutil.IsEmpty(dir) {
		return nil
	}
	name := fmt.Sprintf("%s%020d-%s", additionPrefix, time.Now().UnixNano(), rand.Text()[:8])
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), os.Rename(dir, filepath.Join(s.dir, name))); err != nil {
		return fmt.Errorf("cannot add to the shared cache: %w", err)
	}
	return nil
}

// open gives the cache's directory, which stays as it is until the lock is closed.
func (s cacheStore) open(ctx context.Context) (dir string, lock *flock.Flock, err error) {
	store, err := lockFile(ctx, filepath.Join(s.dir, "lock"))
	if err != nil {
		return "", nil, err
	}
	defer store.Close()
	if dir, err = s.update(); err == nil {
		lock = versionLock(dir)
		err = lock.RLock()
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot open the cache %s, which belay clean deletes: %w", s.dir, err)
	}
	return dir, lock, nil
}

func versionLock(dir string) *flock.Flock { return flock.New(dir + ".lock") }

func versionInUse(dir string) bool {
	lock := versionLock(dir)
	defer lock.Close()
	free, _ := lock.TryLock()
	return !free
}

// update merges the additions, deletes old versions that nobody uses, and gives the newest.
func (s cacheStore) update() (newest string, err error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return "", err
	}
	var additions, versions []string
	number := 0
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), versionPrefix)); err == nil {
			number, versions = max(number, n), append(versions, filepath.Join(s.dir, entry.Name()))
		} else if strings.HasPrefix(entry.Name(), additionPrefix) {
			additions = append(additions, filepath.Join(s.dir, entry.Name()))
		}
	}
	version := func(n int) string { return filepath.Join(s.dir, versionPrefix+strconv.Itoa(n)) }
	newest = version(number)
	if len(additions) > 0 && versionInUse(newest) {
		draft := filepath.Join(s.dir, "draft")
		if err := errors.Join(fsutil.RemoveAll(draft), fsutil.AddTree(draft, newest)); err != nil {
			return "", err
		}
		newest = version(number + 1)
		if err := os.Rename(draft, newest); err != nil {
			return "", err
		}
	}
	for _, addition := range additions {
		if err := fsutil.AddTree(newest, addition); err != nil {
			return "", err
		}
		err = errors.Join(err, fsutil.RemoveAll(addition))
	}
	for _, old := range versions {
		if old != newest && !versionInUse(old) {
			err = errors.Join(err, fsutil.RemoveAll(old), fsutil.RemoveAll(versionLock(old).Path()))
		}
	}
	return newest, errors.Join(err, os.MkdirAll(newest, 0o700))
}
