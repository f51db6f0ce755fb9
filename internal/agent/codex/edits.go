package codex

import (
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path/filepath"
)

// editProbe tells whether the worktree has changed since the to-do list.
type editProbe struct {
	dir    string // the worktree on the host
	edited func(context.Context) (bool, error)

	// An edit before the list leaves edited true for good. From then on, the
	// files are compared with how they last were before the list.
	early  bool
	before uint64
}

// look asks listed last, as the planner works on meanwhile: a change counts as
// early only if it was seen in full before the list.
func (p *editProbe) look(ctx context.Context, listed func() bool) (bool, error) {
	if p.edited == nil {
		return false, nil
	}
	if !p.early {
		if edited, err := p.edited(ctx); err != nil || !edited || listed() {
			return edited, err
		}
	}
	now := fingerprint(p.dir)
	if listed() {
		return !p.early || now != p.before, nil
	}
	p.early, p.before = true, now
	return false, nil
}

// fingerprint covers each file's name, size, mode and time. It leaves out
// directories, since a sandbox may make some as mount points.
func fingerprint(dir string) uint64 {
	hash := fnv.New64a()
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(hash, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
			}
		}
		return nil
	})
	return hash.Sum64()
}
