package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// directories holds the trees that an edit passes through, by path and then by name.
type directories map[string]map[string]Entry

// ValidPath tells whether p is a clean path below the top of a tree. It need not be UTF-8.
func ValidPath(p string) bool { return p != "." && fs.ValidPath(strings.ToValidUTF8(p, "?")) }

// Apply sets each path in tree to its change's new side. It skips a change
// that would displace a path which is not listed, such as a file put where a
// directory still has other files. It reads only the directories on the way.
func (r *Repo) Apply(ctx context.Context, tree Hash, changes []Change) (Hash, error) {
	dirs, err := r.directoriesOf(ctx, tree, changes)
	if err != nil {
		return "", err
	}
	for _, c := range changes {
		if c.Deleted() {
			dirs.remove(c.Path)
		}
	}
	for _, c := range changes {
		if !c.Deleted() && dirs[path.Dir(c.Path)][path.Base(c.Path)].Mode != modeTree && dirs.makeWay(path.Dir(c.Path)) {
			dirs[path.Dir(c.Path)][path.Base(c.Path)] = Entry{Mode: c.NewMode, ID: c.NewID}
		}
	}
	return r.writeDirectories(ctx, dirs)
}

func (r *Repo) directoriesOf(ctx context.Context, tree Hash, changes []Change) (directories, error) {
	dirs, paths, names := directories{".": {}}, []string{"."}, []string{tree.TreeOf()}
	for _, c := range changes {
		if !ValidPath(c.Path) {
			return nil, fmt.Errorf("%q cannot be a path in a tree", c.Path)
		}
		for dir := path.Dir(c.Path); dirs[dir] == nil; dir = path.Dir(dir) {
			dirs[dir], paths, names = map[string]Entry{}, append(paths, dir), append(names, string(tree)+":"+dir)
		}
	}
	found, err := r.read(ctx, names)
	if err != nil {
		return nil, err
	}
	if found[0].kind != "tree" {
		return nil, fmt.Errorf("tree %s: %w", tree, ErrNotFound)
	}
	for i, o := range found {
		for data, size := o.data, len(o.id)/2; o.kind == "tree" && len(data) > 0; {
			header, rest, _ := bytes.Cut(data, []byte{0})
			if len(rest) < size {
				return nil, fmt.Errorf("tree %s is damaged", o.id)
			}
			mode, name, _ := strings.Cut(string(header), " ")
			dirs[paths[i]][name], data = Entry{Mode: strings.TrimLeft(mode, "0"), ID: Hash(hex.EncodeToString(rest[:size]))}, rest[size:]
		}
	}
	return dirs, nil
}

// remove takes out a file, and the directories that it leaves empty.
func (d directories) remove(p string) {
	if e, ok := d[path.Dir(p)][path.Base(p)]; !ok || e.Mode == modeTree {
		return
	}
	for ; p != "." && len(d[p]) == 0; p = path.Dir(p) {
		delete(d[path.Dir(p)], path.Base(p))
	}
}

// makeWay creates dir, unless a file stands in its way.
func (d directories) makeWay(dir string) bool {
	if dir == "." {
		return true
	}
	if e, ok := d[path.Dir(dir)][path.Base(dir)]; ok {
		return e.Mode == modeTree
	}
	if !d.makeWay(path.Dir(dir)) {
		return false
	}
	d[path.Dir(dir)][path.Base(dir)] = Entry{Mode: modeTree}
	return true
}

// writeDirectories stores the trees, deepest first, with one process a level.
func (r *Repo) writeDirectories(ctx context.Context, dirs directories) (Hash, error) {
	levels := map[int][]string{0: {"."}}
	for dir, entries := range dirs {
		if dir != "." && len(entries) > 0 {
			depth := strings.Count(dir, "/") + 1
			levels[depth] = append(levels[depth], dir)
		}
	}
	var ids []string
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(levels))) {
		var records []string
		for _, dir := range levels[depth] {
			for name, e := range dirs[dir] {
				records = append(records, fmt.Sprintf("%s %s %s\t%s", e.Mode, kindOf(e.Mode), e.ID, name))
			}
			records = append(records, "")
		}
		out, err := r.git("mktree", "-z", "--batch", "--missing").input(terminated(records)).line(ctx)
		if err != nil {
			return "", err
		}
		ids = strings.Fields(out)
		for i, dir := range levels[depth] {
			dirs[path.Dir(dir)][path.Base(dir)] = Entry{Mode: modeTree, ID: Hash(ids[i])}
		}
	}
	return Hash(ids[0]), nil
}

func kindOf(mode string) string {
	switch mode {
	case modeTree:
		return "tree"
	case ModeSubmodule:
		return "commit"
	}
	return "blob"
}
