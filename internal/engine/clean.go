package engine

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/journal"
	"belay/internal/run"
	"belay/internal/text"
	"belay/internal/workspace"
)

// Cleaning is what Clean would remove, and what it leaves with the reason.
type Cleaning struct {
	Remove []Litter `json:"remove"`
	Keep   []Litter `json:"keep"`
	Bytes  int64    `json:"bytes"`
}

// Litter is one thing that belay made.
type Litter struct {
	Kind    string `json:"kind"` // worktree, cache, pool, branch or snapshots
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"` // 0 for refs, whose space git frees in its own time
	Note    string `json:"note,omitempty"`
	Removed bool   `json:"removed"`

	remove func(context.Context) error
}

// add keeps what has no way to be removed.
func (c *Cleaning) add(l Litter) {
	if l.remove == nil {
		c.Keep = append(c.Keep, l)
		return
	}
	c.Remove, c.Bytes = append(c.Remove, l), c.Bytes+l.Bytes
}

// PlanClean finds what can go. It removes nothing.
func (e *Engine) PlanClean(ctx context.Context) (*Cleaning, error) {
	c := &Cleaning{Remove: []Litter{}, Keep: []Litter{}}
	runs, err := e.soundRuns()
	if err != nil {
		return nil, err
	}
	slots, err := e.pool.Slots()
	if err != nil {
		return nil, err
	}
	for _, slot := range slots {
		c.add(e.slotLitter(slot, runs))
	}
	if size := e.pool.CacheSize(); size > 0 {
		caches := Litter{Kind: "cache", Name: "this repository's installed dependencies and caches", Bytes: size, Note: "a run is at work"}
		if !slices.ContainsFunc(runs, func(r *run.Run) bool { return r.Live }) && !slices.ContainsFunc(slots, func(s workspace.Slot) bool { return s.Busy }) {
			caches.Note, caches.remove = "", e.pool.RemoveCaches
		}
		c.add(caches)
	}
	orphans, err := workspace.Orphans(e.Dirs.Cache)
	if err != nil {
		return nil, err
	}
	for _, orphan := range orphans {
		pool := Litter{Kind: "pool", Name: orphan.Dir, Bytes: orphan.Size, Note: orphan.Repository + " is gone", remove: orphan.Remove}
		if orphan.Claimed {
			pool.Note, pool.remove = pool.Note+", but it holds unsaved work", nil
		}
		c.add(pool)
	}
	return c, e.planRefs(ctx, c, runs)
}

// soundRuns gives the runs whose chains and gates verify. Nothing of any other is cleaned.
func (e *Engine) soundRuns() (runs []*run.Run, err error) {
	j, err := e.reader()
	if err != nil {
		return nil, err
	}
	err = j.ReadAll(func(id string, records []journal.Record, broken error) {
		if r := run.New(id); broken == nil && r.Fold(records) == nil && e.verifySeal(r) == nil {
			r.Live = r.Driver != nil && e.locked(id)
			runs = append(runs, r)
		}
	})
	return runs, err
}

func (e *Engine) slotLitter(slot workspace.Slot, runs []*run.Run) Litter {
	l := Litter{Kind: "worktree", Name: filepath.Dir(slot.Path), Bytes: slot.Size}
	over := slices.ContainsFunc(runs, func(r *run.Run) bool { return strings.HasPrefix(slot.Claim, r.Ref("")) && unfinished(r) != nil })
	switch {
	case slot.Busy:
		l.Note = "it is in use"
		return l
	case slot.Pinned && !over:
		l.Note = "it waits for your edits"
		return l
	case slot.Claim != "":
		l.Note = "any work in it is first saved to " + slot.Claim
	}
	l.remove = func(ctx context.Context) error { return e.pool.Remove(ctx, slot) }
	return l
}

// Clean removes what PlanClean found, and marks each thing that went. One failure does not stop the rest.
func (e *Engine) Clean(ctx context.Context, c *Cleaning) error {
	if len(c.Remove) == 0 {
		return nil
	}
	q := Question{Text: "Remove " + text.Count(len(c.Remove), "item") + ", " + text.Size(c.Bytes) + "?", Command: "belay clean"}
	if _, err := e.consent(ctx, FullAuthority, q); err != nil {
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
