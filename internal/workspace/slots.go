package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/text"
)

// ErrNotPinned reports that no worktree is reserved for a ref.
var ErrNotPinned = errors.New("no worktree is reserved")

// Slot describes one worktree of the pool.
type Slot struct {
	Path   string `json:"path"`
	Kind   Kind   `json:"kind"`
	Size   int64  `json:"size"`
	Busy   bool   `json:"busy"`            // a live process holds it
	Claim  string `json:"claim,omitempty"` // the ref that its work belongs to
	Pinned bool   `json:"pinned"`

	number int
}

// list reads the slots from disk, without measuring or locking them.
func (p *Pool) list() ([]Slot, error) {
	var slots []Slot
	for _, kind := range []Kind{Work, Clean} {
		entries, err := os.ReadDir(filepath.Join(p.dir, string(kind)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			if number, err := strconv.Atoi(e.Name()); err == nil && e.IsDir() {
				home := filepath.Join(p.dir, string(kind), e.Name())
				c, err := readClaim(home)
				if err != nil {
					return nil, err
				}
				slots = append(slots, Slot{Path: filepath.Join(home, treeDir), Kind: kind, Claim: c.Ref, Pinned: c.Pinned, number: number})
			}
		}
	}
	return slots, nil
}

// visit calls f on each slot under the pool's lock, if there are any.
func (p *Pool) visit(ctx context.Context, f func(Slot) error) error {
	if _, err := os.Lstat(p.dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return p.exclusively(ctx, func() error {
		slots, err := p.list()
		for _, slot := range slots {
			err = errors.Join(err, f(slot))
		}
		return err
	})
}

func (p *Pool) busy(slot Slot) (bool, error) {
	w, err := p.take(slot.Kind, slot.number)
	if w != nil {
		w.unlock()
	}
	return w == nil, err
}

func inUse(slot Slot) error {
	return problem.New(problem.Paused, "the worktree %s is in use", text.Line(slot.Path)).Then("belay runs")
}

// Slots describes every worktree.
func (p *Pool) Slots() ([]Slot, error) {
	var slots []Slot
	err := p.visit(context.Background(), func(slot Slot) (err error) {
		slot.Busy, err = p.busy(slot)
		slots = append(slots, slot)
		return err
	})
	for i := range slots {
		slots[i].Size = fsutil.Size(filepath.Dir(slots[i].Path))
	}
	return slots, err
}

// removedShared is where the shared directory is while it is deleted.
func (p *Pool) removedShared() string { return p.Shared() + "-removed" }

// cacheDirs includes the caches that release 0.1.0 kept for each kind of worktree.
func (p *Pool) cacheDirs() []string {
	return []string{p.Shared(), p.removedShared(), filepath.Join(p.dir, string(Work), "cache"), filepath.Join(p.dir, string(Clean), "cache")}
}

// CacheSize is the size of setup's results and the caches, in bytes.
func (p *Pool) CacheSize() (size int64) {
	for _, dir := range p.cacheDirs() {
		size += fsutil.Size(dir)
	}
	return size
}

// Salvage saves the work that dead processes left for refs under refPrefix. A pinned slot stays pinned.
func (p *Pool) Salvage(ctx context.Context, refPrefix string) error {
	if err := p.salvageFormer(ctx, refPrefix); err != nil {
		return err
	}
	return p.visit(ctx, func(slot Slot) error {
		if slot.Claim == "" || !strings.HasPrefix(slot.Claim, refPrefix) {
			return nil
		}
		w, err := p.take(slot.Kind, slot.number)
		if w == nil {
			return err
		}
		defer w.unlock()
		return w.salvage(ctx)
	})
}

// Reopen takes the worktree that is pinned for ref, as it was left, or gives ErrNotPinned.
func (p *Pool) Reopen(ctx context.Context, ref string) (w *Worktree, err error) {
	err = p.visit(ctx, func(slot Slot) (err error) {
		if w != nil || !slot.Pinned || slot.Claim != ref {
			return nil
		}
		if w, err = p.take(slot.Kind, slot.number); w == nil && err == nil {
			return inUse(slot)
		}
		return err
	})
	found := false
	if err == nil && w != nil {
		found, err = w.resume()
	}
	if err == nil && !found {
		err = fmt.Errorf("%w for %s", ErrNotPinned, ref)
	}
	if err == nil {
		err = w.reground(ctx)
	}
	if err == nil && w.state.Dir != w.Dir { // the repository has moved
		err = w.makeGitDir(ctx)
	}
	if err != nil && w != nil {
		w.unlock()
		w = nil
	}
	return w, err
}

// Remove deletes a worktree, pinned or not, once its claimed work is saved.
func (p *Pool) Remove(ctx context.Context, slot Slot) error {
	var w *Worktree
	err := p.visit(ctx, func(found Slot) (err error) {
		if found.Path != slot.Path {
			return nil
		}
		if w, err = p.take(found.Kind, found.number); w == nil {
			return errors.Join(err, inUse(found))
		}
		return w.salvage(ctx)
	})
	if w == nil {
		return err
	}
	defer w.unlock()
	if err != nil {
		return err
	}
	return w.destroy()
}

// RemoveCaches deletes setup's results and the caches, unless a worktree is in use.
// It holds the pool's lock throughout, so that nobody starts to use what is half deleted.
func (p *Pool) RemoveCaches(ctx context.Context) error {
	if !fsutil.Exists(p.dir) {
		return nil
	}
	return p.exclusively(ctx, func() error {
		slots, err := p.list()
		if err != nil {
			return err
		}
		for _, slot := range slots {
			if busy, err := p.busy(slot); err != nil || busy {
				return cmp.Or(err, inUse(slot))
			}
		}
		// The rename is atomic, so a crash cannot leave a result of setup with some of its files missing.
		if err := errors.Join(fsutil.RemoveAll(p.removedShared()), fsutil.IgnoreMissing(os.Rename(p.Shared(), p.removedShared()))); err != nil {
			return err
		}
		for _, dir := range p.cacheDirs() {
			err = errors.Join(err, fsutil.RemoveAll(dir))
		}
		return err
	})
}
