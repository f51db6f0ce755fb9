package cleanroom

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"belay/internal/detect"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/run"
)

const (
	// The most recently used layers are kept, up to a number and a total size, besides those in use.
	// The last two are kept whatever their size, since a run uses one for the base and one for the final tree.
	mostLayers     = 8
	mostLayerBytes = 4 << 30
	leastLayers    = 2

	lockPoll = 5 * time.Millisecond
	// mountedFiles is the size from which a directory of dependencies is mounted
	// and not copied. A mounted directory cannot be removed or renamed.
	mountedFiles = 50
	layerFile    = "layer.json"
)

// layer is all that one run of setup made. It never changes once it is published.
type layer struct {
	Files    git.Hash `json:"files"`          // the commit or tree that setup ran on
	Tree     git.Hash `json:"tree,omitempty"` // of Files
	Inputs   inputs   `json:"inputs"`
	Online   bool     `json:"online,omitempty"`   // setup had the network
	Approved bool     `json:"approved,omitempty"` // Files were a run's approved base
	Mounts   []string `json:"mounts,omitempty"`   // directories of treeDir that are mounted
	Size     int64    `json:"size,omitempty"`     // in bytes

	dir  string
	lock *flock.Flock // held while it is built
	used time.Time
}

func (l *layer) treeDir() string  { return filepath.Join(l.dir, "tree") }
func (l *layer) homeDir() string  { return filepath.Join(l.dir, "home") }
func (l *layer) cacheDir() string { return filepath.Join(l.dir, "cache") }

func (l *layer) newLock() *flock.Flock { return flock.New(filepath.Join(l.dir, "lock")) }

// use takes a shared lock, which keeps the layer from being pruned. It gives nil if that has begun.
func (l *layer) use() *flock.Flock {
	lock, now := l.newLock(), time.Now()
	if ok, _ := lock.TryRLock(); !ok || os.Chtimes(filepath.Join(l.dir, layerFile), now, now) != nil {
		_ = lock.Close()
		return nil
	}
	return lock
}

// layerStore keeps each layer in a directory named KEY-RANDOM. It is shared between processes.
// A directory counts as a layer only once it has its layerFile.
type layerStore struct{ dir string }

// list gives the layers whose names begin with prefix, the most recently used first.
func (s layerStore) list(prefix string) (layers []*layer) {
	entries, _ := os.ReadDir(s.dir) // Before the first setup there is no directory.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		l := &layer{dir: filepath.Join(s.dir, entry.Name())}
		file := filepath.Join(l.dir, layerFile)
		data, _ := os.ReadFile(file)
		if info, err := os.Stat(file); err == nil && json.Unmarshal(data, l) == nil {
			l.used, layers = info.ModTime(), append(layers, l)
		}
	}
	slices.SortFunc(layers, func(a, b *layer) int { return cmp.Compare(b.used.UnixNano(), a.used.UnixNano()) })
	return layers
}

// lockBuild waits until nobody else is running the named setup.
func (s layerStore) lockBuild(ctx context.Context, name string) (unlock func(), err error) {
	// Two setups that happen to share one of these 256 files only take turns.
	lock, err := lockFile(ctx, filepath.Join(s.dir, run.Digest(name)[:2]+".lock"))
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func lockFile(ctx context.Context, path string) (*flock.Flock, error) {
	lock := flock.New(path)
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot lock %s: %w", path, err))
	}
	return lock, nil
}

// begin makes the directory of a new layer, and locks it for use.
func (s layerStore) begin(key string) (*layer, error) {
	l := &layer{dir: filepath.Join(s.dir, key+"-"+rand.Text()[:8])}
	l.lock = l.newLock()
	err := os.MkdirAll(l.dir, 0o700)
	if err == nil {
		err = l.lock.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a directory for setup's result: %w", err)
	}
	return l, nil
}

// publish lets others find a finished layer, and prunes old ones. It gives the layer's lock.
func (s layerStore) publish(l *layer) (*flock.Flock, error) {
	l.Mounts, l.Size = dependencyDirs(l.treeDir()), fsutil.Size(l.dir)
	data, err := json.Marshal(l)
	if err == nil {
		err = maybe.WriteFile(filepath.Join(l.dir, layerFile), data, 0o600)
	}
	s.prune()
	return l.lock, err
}

// dependencyDirs finds the outermost directories of installed dependencies that are worth a mount.
func dependencyDirs(root string) (dirs []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !detect.IsDependency(entry.Name()) {
			return nil //nolint:nilerr // What cannot be read is copied, and that reports the error.
		}
		// What an agent installs in these two must never reach a snapshot, however small they are.
		if entry.Name() == "node_modules" || entry.Name() == ".venv" || holdsAtLeast(filepath.Join(root, name), mountedFiles) {
			dirs = append(dirs, name)
		}
		return fs.SkipDir
	})
	return dirs
}

func holdsAtLeast(dir string, n int) bool {
	_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error {
		n--
		if n < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return n < 0
}

// prune deletes all but the most recently used layers, and what a crash left of unfinished ones.
// A failure only leaves them for the next time.
func (s layerStore) prune() {
	kept := withinBounds(s.list(""))
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		l := &layer{dir: filepath.Join(s.dir, entry.Name())}
		// A directory with no lock file is one that begin is just making.
		if !fsutil.Exists(l.newLock().Path()) || slices.ContainsFunc(kept, func(k *layer) bool { return k.dir == l.dir }) {
			continue
		}
		l.removeIfUnused()
	}
}

// withinBounds gives as many of the first layers as may be kept.
func withinBounds(layers []*layer) []*layer {
	var size int64
	for i, l := range layers {
		if size += l.Size; i == mostLayers || i >= leastLayers && size > mostLayerBytes {
			return layers[:i]
		}
	}
	return layers
}

func (l *layer) removeIfUnused() {
	lock := l.newLock()
	if free, _ := lock.TryLock(); free {
		_ = errors.Join(fsutil.RemoveAll(filepath.Join(l.dir, layerFile)), fsutil.RemoveAll(l.dir))
	}
	_ = lock.Close()
}
