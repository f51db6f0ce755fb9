package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
)

// ownerFile names the git directory that a pool belongs to.
const ownerFile = "repository"

// checkoutFile names the checkout from which a pool was last used.
const checkoutFile = "checkout"

func (p *Pool) noteOwner() (err error) {
	for name, path := range map[string]string{ownerFile: p.repo.CommonDir, checkoutFile: p.repo.Root} {
		file := filepath.Join(p.dir, name)
		if was, _ := os.ReadFile(file); string(was) != path {
			err = errors.Join(err, replaceFile(file, []byte(path)))
		}
	}
	return err
}

// CheckoutOf gives the user's checkout if dir is inside one of the worktrees
// under cacheRoot, and otherwise dir. A worktree's own git directory knows
// nothing of the user's runs, and an agent may have written its settings.
func CheckoutOf(dir, cacheRoot string) string {
	abs, _ := filepath.Abs(dir) // Git reports a directory that has no path.
	location, _ := filepath.EvalSymlinks(abs)
	root, _ := filepath.EvalSymlinks(cacheRoot)
	if !fsutil.Within(root, location) {
		return dir
	}
	// The path is POOL/KIND/NUMBER/tree.
	parts := strings.Split(filepath.ToSlash(location[len(root):]), "/")
	if len(parts) < 5 || parts[4] != treeDir {
		return dir
	}
	checkout, _ := os.ReadFile(filepath.Join(root, parts[1], checkoutFile))
	return cmp.Or(string(checkout), dir)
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
