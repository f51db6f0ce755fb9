package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/fsutil"
)

// ownerFile names the git directory that a pool belongs to.
const ownerFile = "repository"

func (p *Pool) noteOwner() error {
	file := filepath.Join(p.dir, ownerFile)
	if was, _ := os.ReadFile(file); string(was) == p.repo.CommonDir {
		return nil
	}
	return replaceFile(file, []byte(p.repo.CommonDir))
}

// Orphan is the pool of a repository that is no longer where it was.
type Orphan struct {
	Dir, Repository string
	Size            int64
	Claimed         bool // it may hold work, which cannot be saved without the repository
}

// Orphans finds such pools under cacheRoot.
func Orphans(cacheRoot string) (orphans []Orphan, err error) {
	entries, err := os.ReadDir(cacheRoot)
	if err != nil {
		return nil, fsutil.IgnoreMissing(err)
	}
	for _, e := range entries {
		p := &Pool{dir: filepath.Join(cacheRoot, e.Name())}
		owner, err := os.ReadFile(filepath.Join(p.dir, ownerFile))
		if err != nil || !e.IsDir() || shortHash(string(owner)) != e.Name() {
			continue
		}
		if _, err := os.Lstat(string(owner)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		slots, err := p.list()
		if err != nil {
			return nil, err
		}
		claimed := slices.ContainsFunc(slots, func(s Slot) bool { return s.Claim != "" })
		orphans = append(orphans, Orphan{Dir: p.dir, Repository: string(owner), Size: fsutil.Size(p.dir), Claimed: claimed})
	}
	return orphans, nil
}

// Remove deletes the pool, unless one of its worktrees is claimed or in use.
func (o Orphan) Remove(ctx context.Context) error {
	p := &Pool{dir: o.Dir}
	err := p.visit(ctx, func(slot Slot) error {
		busy, err := p.busy(slot)
		if err == nil && (busy || slot.Claim != "") {
			return inUse(slot)
		}
		return err
	})
	if err != nil {
		return err
	}
	return fsutil.RemoveAll(o.Dir)
}
