package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/git"
)

// formerHomeFile records where the repository was before it was copied or moved.
func (p *Pool) formerHomeFile() string { return p.homeFile() + "-before" }

// salvageFormer saves work from the pool of the place that the repository came from. That pool belongs
// to whichever repository is there now, so its claims stay as they are.
func (p *Pool) salvageFormer(ctx context.Context, refPrefix string) error {
	for _, file := range []string{p.homeFile(), p.formerHomeFile()} {
		was, err := os.ReadFile(file)
		if fsutil.IgnoreMissing(err) != nil {
			return err
		}
		if len(was) == 0 || string(was) == p.repo.CommonDir {
			continue
		}
		former := &Pool{repo: p.repo, dir: filepath.Join(filepath.Dir(p.dir), shortHash(string(was)))}
		err = former.visit(ctx, func(slot Slot) error {
			if slot.Claim == "" || !strings.HasPrefix(slot.Claim, refPrefix) {
				return nil
			}
			w, err := former.take(slot.Kind, slot.number)
			if w == nil {
				return err
			}
			defer w.unlock()
			return w.copyWork(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyWork saves another repository's worktree to this one's ref, unless this one has gone on with that work itself.
func (w *Worktree) copyWork(ctx context.Context) error {
	if found, err := w.resume(); err != nil || !found {
		return err
	}
	gone, err := w.repo.Absent(ctx, []git.Hash{w.state.Head, w.state.Files})
	if err != nil || len(gone) > 0 { // The work began after the copy was made.
		return err
	}
	saved, err := w.repo.Lookup(ctx, w.claim.Ref)
	if err != nil || !slices.Contains([]string{"", string(w.state.Files), string(w.claim.Commit)}, string(saved)) {
		return err
	}
	tree, err := w.snapshot(ctx)
	if errors.Is(err, ErrEmptied) {
		return nil
	} else if err != nil {
		return err
	}
	commit, err := w.repo.Commit(ctx, tree, "Save work in progress", w.state.Head)
	if err != nil {
		return err
	}
	return w.repo.UpdateRefs(ctx, git.RefUpdate{Name: w.claim.Ref, New: commit, Old: saved})
}
