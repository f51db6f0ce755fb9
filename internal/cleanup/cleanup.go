// Package cleanup removes the worktrees, caches and refs that no run needs any more.
package cleanup

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/consent"
	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Cleaner cleans up after the runs of one repository.
type Cleaner struct {
	Repo     *git.Repo
	Store    *runstore.Store
	Pool     *workspace.Pool
	CacheDir string // holds the pools of all repositories
	Consent  consent.Source
}

// Plan is what Clean would remove, and what it leaves with the reason.
type Plan struct {
	Remove []Item `json:"remove"`
	Keep   []Item `json:"keep"`
	Bytes  int64  `json:"bytes"`
}

// Item is one thing that belay made.
type Item struct {
	Kind    string `json:"kind"` // worktree, cache, pool, branch, snapshots or bases
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"` // 0 for refs, whose space git frees in its own time
	Note    string `json:"note,omitempty"`
	Removed bool   `json:"removed"`

	remove func(context.Context) error
}

// add keeps what has no way to be removed.
func (c *Plan) add(item Item) {
	if item.remove == nil {
		c.Keep = append(c.Keep, item)
		return
	}
	c.Remove, c.Bytes = append(c.Remove, item), c.Bytes+item.Bytes
}

// Find finds what can go. It removes nothing.
func (cl *Cleaner) Find(ctx context.Context) (*Plan, error) {
	c := &Plan{Remove: []Item{}, Keep: []Item{}}
	runs, err := cl.Store.VerifiedRuns()
	if err != nil {
		return nil, err
	}
	slots, err := cl.Pool.Slots()
	if err != nil {
		return nil, err
	}
	for _, slot := range slots {
		c.add(cl.slotItem(slot, runs))
	}
	if size := cl.Pool.CacheSize(); size > 0 {
		caches := Item{Kind: "cache", Name: "this repository's installed dependencies and caches", Bytes: size, Note: "a run is at work"}
		if !slices.ContainsFunc(runs, func(r *run.Run) bool { return r.Live }) && !slices.ContainsFunc(slots, func(s workspace.Slot) bool { return s.Busy }) {
			caches.Note, caches.remove = "", cl.Pool.RemoveCaches
		}
		c.add(caches)
	}
	orphans, err := workspace.Orphans(cl.CacheDir)
	if err != nil {
		return nil, err
	}
	for _, orphan := range orphans {
		pool := Item{Kind: "pool", Name: orphan.Dir, Bytes: orphan.Size, Note: orphan.Repository + " is gone", remove: orphan.Remove}
		if orphan.Claimed {
			pool.Note, pool.remove = pool.Note+", but it holds unsaved work", nil
		}
		c.add(pool)
	}
	if err := cl.planRefs(ctx, c, runs); err != nil {
		return nil, err
	}
	return c, cl.planBases(ctx, c)
}

func (cl *Cleaner) slotItem(slot workspace.Slot, runs []*run.Run) Item {
	item := Item{Kind: "worktree", Name: filepath.Dir(slot.Path), Bytes: slot.Size}
	over := slices.ContainsFunc(runs, func(r *run.Run) bool { return strings.HasPrefix(slot.Claim, r.Ref("")) && !r.IsOpen() })
	switch {
	case slot.Busy:
		item.Note = "it is in use"
		return item
	case slot.Pinned && !over:
		item.Note = "it waits for your edits"
		return item
	case slot.Claim != "":
		item.Note = "any work in it is first saved to " + slot.Claim
	}
	item.remove = func(ctx context.Context) error { return cl.Pool.Remove(ctx, slot) }
	return item
}

// Clean removes what Find found, and marks each thing that went. One failure does not stop the rest.
func (cl *Cleaner) Clean(ctx context.Context, c *Plan) error {
	if len(c.Remove) == 0 {
		return nil
	}
	q := consent.Question{Text: "Remove " + text.Count(len(c.Remove), "item") + ", " + text.Size(c.Bytes) + "?", Command: "belay clean"}
	if _, err := cl.Consent.Get(ctx, consent.FullAuthority, q); err != nil {
		return err
	}
	var errs []error
	for i := range c.Remove {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := c.Remove[i].remove(ctx)
		c.Remove[i].Removed, errs = err == nil, append(errs, err)
	}
	return errors.Join(errs...)
}
