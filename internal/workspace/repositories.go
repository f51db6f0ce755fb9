package workspace

import (
	"os"
	"path/filepath"

	"belay/internal/fsutil"
)

// Repositories gives a checkout of each repository that has a pool under cacheRoot, and is still where it was.
func Repositories(cacheRoot string) (checkouts []string, err error) {
	entries, err := os.ReadDir(cacheRoot)
	if err != nil {
		return nil, fsutil.IgnoreMissing(err)
	}
	for _, e := range entries {
		owner, err := os.ReadFile(filepath.Join(cacheRoot, e.Name(), ownerFile))
		if err != nil || shortHash(string(owner)) != e.Name() {
			continue
		}
		if _, err := os.Stat(string(owner)); err != nil {
			continue
		}
		checkout, _ := os.ReadFile(filepath.Join(cacheRoot, e.Name(), checkoutFile))
		if _, err := os.Stat(string(checkout)); err != nil {
			// It was a linked worktree that has been removed, or an earlier release made the pool.
			checkout = []byte(filepath.Dir(string(owner)))
		}
		checkouts = append(checkouts, string(checkout))
	}
	return checkouts, nil
}
