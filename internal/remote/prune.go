package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/workspace"
)

// idleLimit is how long a runner keeps the copy of a checkout that sends it no job.
const idleLimit = 14 * 24 * time.Hour

// prune deletes idle projects with their worktrees and caches, and the objects of other projects' old jobs.
func (w *Worker) prune(ctx context.Context) (err error) {
	entries, _ := os.ReadDir(filepath.Join(w.dir, "projects")) // There is none before the first job.
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, w.project(entry.Name()).prune(ctx))
		}
	}
	orphans, listErr := workspace.Orphans(w.poolsDir())
	for _, orphan := range orphans {
		err = errors.Join(err, orphan.Remove(ctx))
	}
	return errors.Join(err, listErr)
}

func (p *project) prune(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return locked(ctx, p.dir()+".lock", func() error {
		// A project that has no such file was cut short as it was made.
		if last, err := os.Stat(p.lastJobFile()); err != nil || time.Since(last.ModTime()) > idleLimit {
			return fsutil.RemoveAll(p.dir())
		}
		if p.machine.Rooms != nil {
			p.machine.Rooms.BoundCaches()
		}
		repo, err := git.Open(ctx, p.dir())
		if err != nil {
			return err
		}
		return repo.CollectGarbage(ctx, 2*JobLifetime)
	})
}
