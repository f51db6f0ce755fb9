package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/fsutil"
)

type mountKind int

const (
	bindReadOnly mountKind = iota // the host's source
	bindWritable                  // the host's source
	private                       // belay's source, on top of any lower directories
	special                       // /proc or /dev; source is bubblewrap's option
	symlink                       // source is the link's text
	mask                          // something empty, in place of a hidden path
)

type mount struct {
	kind           mountKind
	source, target string
	lower          []string
}

// mountTable is the file system of one sandbox.
type mountTable struct {
	mounts  []mount
	workDir string // for overlay mounts
}

// add puts m on top of any earlier mount at the same target.
func (t *mountTable) add(m mount) {
	t.mounts = append(slices.DeleteFunc(t.mounts, func(old mount) bool { return old.target == m.target }), m)
}

func (b *bubblewrap) mountTable(p Policy, v view) *mountTable {
	at, t := b.places(p), &mountTable{workDir: filepath.Join(p.overlayDir(), "work")}
	addPrivate := func(target, writes string, lower ...string) {
		if !b.overlays {
			lower = nil // Prepare has copied them.
		}
		t.add(mount{kind: private, source: writes, target: target, lower: slices.DeleteFunc(slices.Clone(lower), fsutil.IsEmpty)})
	}
	t.add(mount{kind: special, source: "--proc", target: "/proc"})
	t.add(mount{kind: special, source: "--dev", target: "/dev"})
	addPrivate("/tmp", p.tempDir())
	addPrivate("/var/tmp", p.tempDir())
	addPrivate(at.home, p.HomeWrites(), p.HomeLayer)
	addPrivate(at.cache, p.cacheDir(), p.Caches...)
	_, homeLinks := resolve(userHome())
	for _, l := range slices.Concat(v.links, homeLinks) {
		if l.path != at.cache && !fsutil.Within(at.dir, l.path) {
			t.add(mount{kind: symlink, source: l.target, target: l.path})
		}
	}
	for _, g := range v.grants {
		t.add(mount{kind: map[access]mountKind{readOnly: bindReadOnly, writable: bindWritable, hidden: mask}[g.access], source: g.path, target: g.path})
	}
	if p.Throwaway {
		addPrivate(at.dir, filepath.Join(p.overlayDir(), "tree"), p.Dir)
	} else {
		t.add(mount{kind: bindWritable, source: p.Dir, target: at.dir})
	}
	for _, layer := range p.Layers {
		if b.overlays && p.hasPlaceFor(layer) {
			addPrivate(filepath.Join(at.dir, layer.Path), filepath.Join(p.overlayDir(), shortHash(layer.Path)), layer.Source)
		}
	}
	for _, m := range p.Mounts {
		kind := bindReadOnly
		if m.Writable {
			kind = bindWritable
		}
		t.add(mount{kind: kind, source: m.Source, target: m.Target})
	}
	return t
}

// arguments gives bubblewrap's options, and makes the directories that they need.
func (t *mountTable) arguments() (args []string, err error) {
	slices.SortStableFunc(t.mounts, func(a, b mount) int { return cmp.Compare(a.target, b.target) })
	var mounted []mount
	for _, m := range t.mounts {
		parent := mount{kind: special, target: "/"}
		for _, earlier := range mounted {
			if fsutil.Within(earlier.target, m.target) {
				parent = earlier
			}
		}
		options, err := t.options(m, parent)
		if err != nil {
			return nil, err
		}
		args = append(args, options...)
		if len(options) > 0 {
			mounted = append(mounted, m)
		}
	}
	return args, nil
}

// options gives the options for one mount, or none if it is not needed. parent is the mount that holds its target.
func (t *mountTable) options(m, parent mount) ([]string, error) {
	rel, err := filepath.Rel(parent.target, m.target)
	if err != nil {
		return nil, err
	}
	showsHost := parent.kind == bindReadOnly || parent.kind == bindWritable
	switch {
	case m.kind == mask:
		return maskOptions(m.target, parent, rel), nil
	case m.kind == symlink && showsHost, m.kind == bindReadOnly && parent.kind == bindReadOnly && m.source == filepath.Join(parent.source, rel):
		return nil, nil
	case m.kind == symlink && parent.kind == private:
		// Bubblewrap refuses to make a link that an earlier start has made.
		path := filepath.Join(parent.source, rel)
		return nil, errors.Join(fsutil.MakeDirs(parent.source, filepath.Dir(rel)), fsutil.RemoveAll(path), os.Symlink(m.source, path))
	case m.kind == symlink:
		return []string{"--symlink", m.source, m.target}, nil
	case m.kind == special:
		return []string{m.source, m.target}, nil
	}
	if m.kind == private {
		if err := os.MkdirAll(m.source, 0o700); err != nil {
			return nil, err
		}
	}
	if parent.kind == private || parent.kind == bindWritable && parent.source != parent.target {
		if err := makeMountPoint(parent.source, rel, m.source); err != nil {
			return nil, err
		}
	}
	switch {
	case m.kind == bindReadOnly:
		return []string{"--ro-bind", m.source, m.target}, nil
	case len(m.lower) == 0:
		return []string{"--bind", m.source, m.target}, nil
	}
	var options []string
	for _, dir := range slices.Backward(m.lower) { // The last that bubblewrap is given wins.
		options = append(options, "--overlay-src", dir)
	}
	work := filepath.Join(t.workDir, shortHash(m.target))
	return append(options, "--overlay", m.source, work, m.target), os.MkdirAll(work, 0o700)
}

// maskOptions covers a hidden path, if its parent mount would show it.
func maskOptions(target string, parent mount, rel string) []string {
	if parent.kind != bindReadOnly && parent.kind != bindWritable {
		return nil
	}
	switch info, err := os.Lstat(filepath.Join(parent.source, rel)); {
	case err != nil, info.Mode()&fs.ModeSymlink != 0:
		return nil
	case info.IsDir():
		return []string{"--tmpfs", target}
	}
	return []string{"--dev-bind", os.DevNull, target}
}

// makeMountPoint makes the place for a mount in a directory that commands can
// write. Left to do that, bubblewrap would follow a link of theirs out of the sandbox.
func makeMountPoint(root, rel, source string) error {
	if info, err := os.Stat(source); err != nil || info.IsDir() {
		return errors.Join(err, fsutil.MakeDirs(root, rel))
	}
	if err := fsutil.MakeDirs(root, filepath.Dir(rel)); err != nil {
		return err
	}
	path := filepath.Join(root, rel)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return nil
	}
	return errors.Join(fsutil.RemoveAll(path), os.WriteFile(path, nil, 0o600))
}
