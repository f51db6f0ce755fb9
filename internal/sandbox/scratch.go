package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/fsutil"
)

const (
	ownBin   = ".belay/bin" // in HOME, and last on PATH
	wheelDir = "wheels"     // in ~/.cache: the Python packages that a download fetched for an offline setup

	// testExpiry holds a time, and Go runs a test again if its cached result is older.
	// Go itself cannot tell that a script which the test ran has changed.
	testExpiry = ".cache/go-build/testexpire.txt"
)

// prepareScratch implements Confiner.Prepare. With mounted, layers and caches are
// overlay mounts, so only their writes are here. Otherwise they are copied.
func (p Policy) prepareScratch(at places, mounted bool) error {
	var g errgroup.Group
	g.Go(func() error {
		err := errors.Join(newDir(p.HomeWrites()), fsutil.EmptyDir(p.tempDir()))
		if err != nil || mounted || p.HomeLayer == "" {
			return err
		}
		return fsutil.Mirror(p.HomeWrites(), []string{p.HomeLayer}, time.Time{})
	})
	switch {
	case p.KeepWrites:
	case mounted:
		g.Go(func() error {
			return errors.Join(newDir(p.cacheDir()), fsutil.RemoveAll(p.overlayDir()), fsutil.RemoveAll(p.copyRecords()))
		})
	default:
		g.Go(p.copyLayers)
	}
	err := g.Wait()
	if err == nil {
		err = p.fillHome(at)
	}
	if err != nil {
		return fmt.Errorf("cannot prepare the sandbox's directories: %w", err)
	}
	return nil
}

// newDir replaces a directory that an overlay which is not yet unmounted may still have.
func newDir(dir string) error { return errors.Join(fsutil.RemoveAll(dir), os.MkdirAll(dir, 0o700)) }

// copyRecords holds a file for each copied directory. Its content names the
// sources, and its time is when the copy ended.
func (p Policy) copyRecords() string { return filepath.Join(p.Scratch, "copies") }

func (p Policy) copyRecord(dest string) string {
	return filepath.Join(p.copyRecords(), shortHash(dest))
}

// copiedAt is the zero time for a directory that is not a copy.
func (p Policy) copiedAt(dest string) time.Time {
	info, err := os.Stat(p.copyRecord(dest))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// TakeCacheWrites moves into dest the files that commands have written to ~/.cache.
func (p Policy) TakeCacheWrites(dest string) error {
	return errors.Join(p.removeOwnFiles(), fsutil.MoveChanged(dest, p.cacheDir(), p.copiedAt(p.cacheDir())))
}

// TakeHomeWrites moves into dest the files that commands have written to the rest of HOME.
func (p Policy) TakeHomeWrites(dest string) error {
	return errors.Join(p.removeOwnFiles(), fsutil.MoveChanged(dest, p.HomeWrites(), time.Time{}))
}

// removeOwnFiles takes out of HOME what fillHome put there, the user's logins included.
func (p Policy) removeOwnFiles() (err error) {
	own := slices.Concat([]string{testExpiry, ".gitconfig", ".cache"}, settingsFiles, loginFiles)
	for _, rel := range slices.AppendSeq(own, maps.Keys(p.homeLinks(places{}))) {
		_, removeErr := p.clearInHome(rel)
		err = errors.Join(err, removeErr)
	}
	return err
}

func (p Policy) copyLayers() error {
	err := p.refreshCopy(p.cacheDir(), p.Caches)
	for _, layer := range p.Layers {
		if p.hasPlaceFor(layer) {
			err = errors.Join(err, p.refreshCopy(filepath.Join(p.Dir, layer.Path), []string{layer.Source}))
		}
	}
	return err
}

// refreshCopy copies only what has changed since the last copy of the same sources.
func (p Policy) refreshCopy(dest string, sources []string) error {
	record, content := p.copyRecord(dest), strings.Join(sources, "\n")
	var since time.Time
	if was, err := os.ReadFile(record); err == nil && string(was) == content {
		since = p.copiedAt(dest)
	}
	if err := errors.Join(fsutil.RemoveAll(record), fsutil.Mirror(dest, sources, since)); err != nil {
		return err
	}
	return fsutil.WriteFile(record, []byte(content))
}

// hasPlaceFor is false if a change has removed a layer's parent directory, or made it a link.
func (p Policy) hasPlaceFor(layer Layer) bool {
	parent := filepath.Dir(filepath.Join(realPath(p.Dir), layer.Path))
	location, _ := resolve(parent)
	return location == parent
}

// fillHome gives HOME the user's settings for git and package managers, and links to their toolchains.
func (p Policy) fillHome(at places) error {
	err := p.writeInHome(testExpiry, strconv.FormatInt(time.Now().UnixNano(), 10)+"\n")
	err = errors.Join(err, fsutil.MakeDirs(p.cacheDir(), wheelDir))
	if p.Off {
		return err
	}
	for rel, content := range p.homeFiles() {
		err = errors.Join(err, p.writeInHome(rel, content))
	}
	for rel, target := range p.homeLinks(at) {
		err = errors.Join(err, p.linkInHome(rel, target))
	}
	return err
}

func (p Policy) homeFiles() map[string]string {
	files := registryFiles(p.Logins)
	files[".gitconfig"] = p.GitConfig
	if p.Setup && !p.Network {
		files[".yarnrc"] += "\n--install.offline true\n" // Yarn 1 has no variable for this.
	}
	return files
}

func (p Policy) homeLinks(at places) map[string]string {
	links := map[string]string{}
	// Cargo keeps its downloads beside its logins, and no variable moves only them.
	if user := inUserHome(".cargo"); fsutil.Exists(user) || fsutil.Exists(filepath.Join(p.Dir, "Cargo.toml")) {
		for _, name := range []string{"registry", "git"} {
			links[".cargo/"+name] = filepath.Join(at.cache, "cargo", name)
			_ = fsutil.MakeDirs(p.cacheDir(), "cargo/"+name) // Cargo reports a link that leads nowhere.
		}
	}
	if at.cache != filepath.Join(at.home, ".cache") {
		links[".cache"] = at.cache
	}
	for version, program := range goToolchains() {
		links[ownBin+"/"+version] = program
	}
	for _, rel := range homeToolchains {
		if user := inUserHome(rel); user != filepath.Join(at.home, rel) && fsutil.Exists(user) {
			links[rel] = user
		}
	}
	return links
}

// hostPath gives the directory in Scratch, and the path under it, of a path that is relative to HOME.
func (p Policy) hostPath(rel string) (root, rest string) {
	if rest, ok := strings.CutPrefix(rel, ".cache/"); ok {
		return p.cacheDir(), rest
	}
	return p.HomeWrites(), rel
}

// clearInHome makes room for a new file in HOME, and gives its path on the host.
func (p Policy) clearInHome(rel string) (string, error) {
	root, rest := p.hostPath(rel)
	if err := fsutil.MakeDirs(root, filepath.Dir(rest)); err != nil {
		return "", err
	}
	return filepath.Join(root, rest), fsutil.RemoveAll(filepath.Join(root, rest))
}

func (p Policy) writeInHome(rel, content string) error {
	path, err := p.clearInHome(rel)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

func (p Policy) linkInHome(rel, target string) error {
	path, err := p.clearInHome(rel)
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

func shortHash(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }
