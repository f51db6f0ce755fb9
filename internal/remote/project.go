package remote

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/attempt"
	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/fsutil"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/secrets"
	"belay/internal/workspace"
)

// project is a runner's copy of one user's repository, with its own worktrees and caches.
type project struct {
	worker *Worker
	id     string

	mu      sync.Mutex
	repo    *git.Repo
	refs    string // a digest of the base, branches and tags that machine was made for
	machine attempt.Machine
}

func (w *Worker) project(id string) *project {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.projects[id] == nil {
		w.projects[id] = &project{worker: w, id: id}
	}
	return w.projects[id]
}

func (p *project) dir() string { return filepath.Join(p.worker.dir, "projects", p.id) }

// lastJobFile is written for each job, so its time says how long the project has been idle.
func (p *project) lastJobFile() string { return filepath.Join(p.dir(), ".git", "last-job") }

func locked(ctx context.Context, path string, f func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", path, err)
	}
	defer lock.Close()
	return f()
}

// receive fetches a job and its commits, and gives the machine to run it on.
func (p *project) receive(ctx context.Context, t Ticket) (job Job, m attempt.Machine, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	dir := p.dir()
	// Another runner on this machine may share the directory.
	err = locked(ctx, dir+".lock", func() (err error) {
		if p.repo == nil || !fsutil.Exists(dir) { // It may have been pruned.
			p.refs = ""
			if p.repo, err = git.InitEmpty(ctx, dir, t.Commit); err != nil {
				p.repo = nil
				return err
			}
		}
		if err := os.WriteFile(p.lastJobFile(), []byte(t.ID), 0o600); err != nil {
			return err
		}
		p.removeStaleLocks()
		exchange := p.repo.Exchange(p.worker.config.Settings.Runners.Remote)
		// The last job's ref tells the next fetch what is already here.
		err = transfer(ctx, func(ctx context.Context) error {
			return exchange.Fetch(ctx, "+"+t.jobRef()+":refs/runner/last", "+"+projectRefs+p.id+"/tags/*:refs/tags/*")
		})
		if err != nil {
			return err
		}
		if job, err = readJob(ctx, p.repo, t); err != nil {
			return err
		}
		return p.adoptRefs(ctx, job)
	})
	return job, p.machine, err
}

// removeStaleLocks deletes what a git that was killed here left. No other can be changing refs.
func (p *project) removeStaleLocks() {
	_ = os.Remove(filepath.Join(p.repo.CommonDir, "packed-refs.lock"))
	_ = filepath.WalkDir(filepath.Join(p.repo.CommonDir, "refs"), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			_ = os.Remove(path) // If it stays, git names it.
		}
		return nil
	})
}

// adoptRefs gives the repository a job's branches. A pool reads refs only once, so new ones need a new machine.
func (p *project) adoptRefs(ctx context.Context, job Job) error {
	refs := run.Digest([]string{string(job.Request.Terms.Room.Base), job.Tags, run.Digest(job.Branches)})
	if refs == p.refs {
		return nil
	}
	old, err := p.repo.Refs(ctx, "refs/heads", "refs/remotes")
	if err != nil {
		return err
	}
	var deletions, updates []git.RefUpdate
	for name := range old {
		if job.Branches[name] == "" {
			deletions = append(deletions, git.RefUpdate{Name: name, Force: true})
		}
	}
	for name, id := range job.Branches {
		if isBranch := strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/remotes/"); isBranch && git.IsID(id) && old[name] != git.Hash(id) {
			updates = append(updates, git.RefUpdate{Name: name, New: git.Hash(id), Force: true})
		}
	}
	// Deletions come first, since the branch a cannot stand beside the branch a/b.
	for _, batch := range [][]git.RefUpdate{deletions, updates} {
		if len(batch) > 0 {
			if err := p.repo.UpdateRefs(ctx, batch...); err != nil {
				return err
			}
		}
	}
	w := p.worker
	pool, err := workspace.Open(p.repo, w.poolsDir())
	if err != nil {
		return err
	}
	p.refs, p.machine = refs, attempt.Machine{
		Repo: p.repo, Pool: pool, Rooms: cleanroom.NewHost(p.repo, pool, w.config.Settings.Codex, w.hidden()),
		Commits: commitinfo.NewCache(p.repo), Secrets: secrets.NewFinder(p.repo),
	}
	return nil
}
