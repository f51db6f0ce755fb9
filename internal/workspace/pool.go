// Package workspace keeps a pool of worktrees outside the user's repository.
//
// They are not registered with git. Belay finds what changed in one by walking
// it, and never runs git on a .git file, index or ignore file found there.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/git"
	"belay/internal/problem"
)

// Kind says who may write in a worktree. Each kind has its own slots.
type Kind string

// The kinds of worktree.
const (
	Work  Kind = "work"  // for agents
	Clean Kind = "clean" // for checks and reviews
)

const (
	keptSlots = 8   // of each kind; any further slot is deleted on release
	mostSlots = 256 // of each kind, in use at once
	lockPoll  = 2 * time.Millisecond
)

// Pool is one repository's worktrees. It is safe to share between goroutines and processes.
type Pool struct {
	repo *git.Repo
	dir  string

	clonesMu sync.Mutex
	clones   map[string]*git.CloneInfo // by git directory
}

// Open finds the repository's pool under cacheRoot. It creates nothing.
func Open(repo *git.Repo, cacheRoot string) (*Pool, error) {
	root, err := filepath.Abs(cacheRoot)
	if err != nil {
		return nil, err
	}
	p := &Pool{repo: repo, dir: filepath.Join(root, shortHash(repo.CommonDir)), clones: map[string]*git.CloneInfo{}}
	// A repository that has moved takes its pool along, for the unsaved work in it. A copy does not.
	if was, err := os.ReadFile(p.homeFile()); err == nil && string(was) != repo.CommonDir {
		if _, err := os.Lstat(string(was)); errors.Is(err, fs.ErrNotExist) {
			_ = os.Rename(filepath.Join(root, shortHash(string(was))), p.dir) // there may be none, or one here already
		}
	}
	return p, nil
}

// homeFile records where the repository was when it last took a worktree.
func (p *Pool) homeFile() string { return filepath.Join(p.repo.CommonDir, "belay", "home") }

func (p *Pool) noteHome() error {
	was, _ := os.ReadFile(p.homeFile()) // A repository that has never taken a worktree has none.
	if string(was) == p.repo.CommonDir {
		return nil
	}
	if len(was) > 0 {
		if err := replaceFile(p.formerHomeFile(), was); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(p.homeFile()), 0o700); err != nil {
		return err
	}
	return replaceFile(p.homeFile(), []byte(p.repo.CommonDir))
}

func shortHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}

// Shared is the directory for what the worktrees share: setup's results, and download and build caches.
func (p *Pool) Shared() string { return filepath.Join(p.dir, "shared") }

// exclusively runs f under the pool's lock. Slots are only taken under it, so
// one that is found locked is really in use, and not just being looked at or saved.
func (p *Pool) exclusively(ctx context.Context, f func() error) error {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return fmt.Errorf("cannot make a directory for worktrees: %w", err)
	}
	lock := flock.New(filepath.Join(p.dir, "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	return f()
}

// take locks a slot, or gives nil if it is in use.
func (p *Pool) take(kind Kind, number int) (*Worktree, error) {
	home := filepath.Join(p.dir, string(kind), strconv.Itoa(number))
	lock := flock.New(home + ".lock") // beside the slot, so that it outlives the slot's removal
	if free, err := lock.TryLock(); err != nil || !free {
		return nil, errors.Join(err, lock.Close())
	}
	c, err := readClaim(home)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Worktree{
		Dir: filepath.Join(home, treeDir), Sandbox: filepath.Join(home, sandboxDir),
		pool: p, repo: p.repo, home: home, lock: lock, spare: number >= keptSlots, claim: c,
	}, nil
}

// Acquire takes a free worktree, or makes one. Reset it before use.
func (p *Pool) Acquire(ctx context.Context, kind Kind) (w *Worktree, err error) {
	err = p.exclusively(ctx, func() error {
		if err := errors.Join(p.noteHome(), p.noteOwner(), os.MkdirAll(filepath.Join(p.dir, string(kind)), 0o700)); err != nil {
			return err
		}
		for number := range mostSlots {
			if w, err = p.take(kind, number); err != nil {
				return err
			} else if w == nil {
				continue
			}
			// Work that cannot be saved stays where it is.
			if !w.claim.Pinned && w.salvage(ctx) == nil {
				return nil
			}
			w.unlock()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		return problem.New(problem.Paused, "all %d worktrees of this repository are in use", mostSlots).Then("belay runs", "belay clean")
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		w.unlock()
		return nil, err
	}
	return w, nil
}
