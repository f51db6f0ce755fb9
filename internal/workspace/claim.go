package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"belay/internal/fsutil"
	"belay/internal/git"
)

var errNotClaimed = errors.New("the worktree has not been claimed")

// claim says where a worktree's unsaved work belongs.
type claim struct {
	Ref    string
	Pinned bool
	Tree   git.Hash `json:",omitempty"` // last saved since Reset
	Commit git.Hash `json:",omitempty"`
}

func readClaim(home string) (c claim, _ error) {
	data, err := os.ReadFile(filepath.Join(home, claimFile))
	if fsutil.IgnoreMissing(err) != nil {
		return c, fmt.Errorf("cannot tell whether a worktree holds unsaved work: %w", err)
	}
	_ = json.Unmarshal(data, &c) // It is written whole or not at all.
	return c, nil
}

// setClaim keeps a claim off the disk until Reset, as the files are still an earlier holder's.
func (w *Worktree) setClaim(c claim) error {
	if err := w.held(); err != nil {
		return err
	}
	w.claim = c
	if c.Ref == "" {
		return fsutil.RemoveAll(w.own(claimFile))
	}
	if w.state == nil {
		return nil
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return replaceFile(w.own(claimFile), data)
}

// Claim records that the worktree's work belongs to ref. From then on, whoever
// resets, takes or removes the worktree saves the work there first.
func (w *Worktree) Claim(ref string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ref == w.claim.Ref {
		return nil
	}
	return w.setClaim(claim{Ref: ref})
}

// Unclaim says that the worktree holds nothing more to save. It also unpins.
func (w *Worktree) Unclaim() error { return w.Claim("") }

// Pin reserves the worktree for its claim after Release and after the process ends.
func (w *Worktree) Pin() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claim.Ref == "" {
		return errNotClaimed
	}
	c := w.claim
	c.Pinned = true
	return w.setClaim(c)
}

// Save commits a snapshot to the claimed ref, with the last Reset's head as its parent.
func (w *Worktree) Save(ctx context.Context) (commit string, err error) {
	return locked(w, func() (string, error) {
		if w.claim.Ref == "" {
			return "", errNotClaimed
		}
		tree, err := w.snapshot(ctx)
		if err != nil {
			return "", err
		}
		return w.saveTree(ctx, tree)
	})
}

func (w *Worktree) saveTree(ctx context.Context, tree git.Hash) (_ string, err error) {
	c := w.claim
	if c.Tree != tree {
		c.Tree = tree
		if c.Commit, err = w.repo.Commit(ctx, tree, "Save work in progress", w.state.Head); err != nil {
			return "", err
		}
	}
	if err := w.repo.UpdateRefs(ctx, git.RefUpdate{Name: c.Ref, New: c.Commit, Force: true}); err != nil {
		return "", err
	}
	return string(c.Commit), w.setClaim(c)
}

// protect saves claimed work, if there is any that the ref has not had.
func (w *Worktree) protect(ctx context.Context) error {
	if w.claim.Ref == "" || w.state == nil {
		return nil
	}
	tree, err := w.snapshot(ctx)
	if errors.Is(err, ErrEmptied) {
		return nil // The ref keeps whatever was saved before.
	} else if err != nil {
		return err
	}
	saved := w.claim.Tree
	if saved == "" {
		if saved, err = w.repo.Resolve(ctx, w.state.Head.TreeOf()); err != nil {
			return err
		}
	}
	if tree != saved {
		_, err = w.saveTree(ctx, tree)
	}
	return err
}

// salvage saves what the claim on disk covers, and ends the claim unless it is pinned.
func (w *Worktree) salvage(ctx context.Context) (err error) {
	if w.claim, err = readClaim(w.home); err != nil || w.claim.Ref == "" {
		return err
	}
	defer func() { w.state = nil }()
	if w.state == nil {
		if found, err := w.resume(); err != nil {
			return err
		} else if !found {
			return w.setClaim(claim{})
		}
		if err := w.reground(ctx); err != nil {
			return err
		}
	}
	if err := w.protect(ctx); err != nil || w.claim.Pinned {
		return err
	}
	return w.setClaim(claim{})
}

// reground measures a worktree against a commit that still exists, if git has
// pruned the objects that it was reset to. Every file is then read again.
func (w *Worktree) reground(ctx context.Context) error {
	s := w.state
	_, err := w.repo.Resolve(ctx, string(s.Head))
	if errors.Is(err, git.ErrNotFound) {
		s.Head, err = w.repo.Resolve(ctx, "HEAD")
	} else if err == nil {
		if _, err = w.repo.Resolve(ctx, string(s.Files)); !errors.Is(err, git.ErrNotFound) {
			return err
		}
		err = nil
	}
	if err != nil {
		return err
	}
	entries, err := w.repo.Files(ctx, string(s.Head))
	if err != nil {
		return err
	}
	s.Files, s.Tracked, w.claim.Tree = s.Head, map[string]stamp{}, ""
	s.Dir = "" // so that the next Reset starts over
	for _, e := range entries {
		s.Tracked[e.Path] = stamp{}
	}
	if err := w.index().ReadTree(ctx, s.Head); err != nil {
		return err
	}
	return w.record()
}
