package workspace

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"belay/internal/fsutil"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
)

func TestParallelUseIsBoundedAndLeavesTheUserAlone(t *testing.T) {
	f := start(t, project)
	f.Release()
	var group sync.WaitGroup
	held := make([]*Worktree, keptSlots+2)
	for i := range held {
		group.Go(func() {
			held[i] = Must(Must(Open(f.repo, f.cache)).Acquire(f.ctx, Work))
			if err := errors.Join(held[i].Reset(f.ctx, f.head, ""), fsutil.WriteFile(held[i].abs("new"), nil)); err != nil {
				t.Error(err)
			}
			Equal(t, f.changesTo(string(Must(held[i].Snapshot(f.ctx)))), "+new")
			Must(f.pool.Slots())
		})
	}
	f.user(`for i in 1 2 3; do put mine $i; commit; done`)
	group.Wait()
	Equal(t, len(Must(f.pool.Slots())), len(held))
	for _, w := range held {
		w.Release()
	}
	Equal(t, len(Must(f.pool.Slots())), keptSlots)
}

func TestClaimedWorkIsSavedByWhoeverComesNext(t *testing.T) {
	for name, next := range map[string]func(*fixture){
		"reset":   func(f *fixture) { OK(f, f.Reset(f.ctx, f.head, "")) },
		"release": func(f *fixture) { f.Release() },
		"acquire": func(f *fixture) { f.crash(); f.acquire(Work) },
		"salvage": func(f *fixture) { f.crash(); OK(f, f.pool.Salvage(f.ctx, "refs/belay/run/")) },
		"remove":  func(f *fixture) { f.crash(); OK(f, f.pool.Remove(f.ctx, Must(f.pool.Slots())[0])) },
		"moved repository": func(f *fixture) {
			f.crash()
			f.repo = At(f, f.user(`mv ../repo ../moved; pwd -P`))
			f.pool = Must(Open(f.repo, f.cache))
			OK(f, f.pool.Salvage(f.ctx, ref))
			f.again()
			Equal(f, f.sh(`git status --porcelain`), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, project)
			OK(t, f.Claim(ref))
			f.sh(`put top partial; put new`)
			next(f)
			Equal(t, f.changesTo(ref), "+new ~top")
			Equal(t, Must(f.repo.Resolve(f.ctx, ref+"^")), f.head)
		})
	}
}

func TestOnlyClaimedWorkIsSaved(t *testing.T) {
	f := start(t, project)
	OK(t, f.Claim(ref))
	f.sh(`put new`)
	OK(t, f.pool.Salvage(f.ctx, "")) // it is in use
	OK(t, f.Unclaim())
	f.Release()

	f.Worktree = f.acquire(Work) // the files are the last holder's
	OK(t, f.Claim(ref))
	OK(t, f.Reset(f.ctx, f.head, ""))
	f.sh(`put other`)
	f.crash()
	OK(t, f.pool.Salvage(f.ctx, "refs/belay/another/"))
	Equal(t, len(Must(f.repo.Refs(f.ctx, "refs/belay"))), 0)
	OK(t, f.pool.Salvage(f.ctx, ""))
	Equal(t, f.changesTo(ref), "+other")
}

func TestWorkThatCannotBeSavedStays(t *testing.T) {
	f := start(t, project)
	OK(t, f.Claim(ref))
	f.sh(`put new`)
	f.user(`git update-ref refs/belay/run HEAD`) // in the ref's way
	Equal(t, f.Reset(f.ctx, f.head, "") != nil, true)
	f.Release()
	Equal(t, f.acquire(Work).Dir != f.Dir, true)
	Equal(t, f.pool.Remove(f.ctx, Slot{Path: f.Dir}) != nil, true)
	f.user(`git update-ref -d refs/belay/run`)
	OK(t, f.pool.Salvage(f.ctx, ref))
	Equal(t, f.changesTo(ref), "+new")
}

func TestWorkIsSavedAfterGitPrunesItsBase(t *testing.T) {
	f := start(t, project)
	f.sh(`put first unreferenced`)
	OK(t, f.Reset(f.ctx, f.head, Must(f.Snapshot(f.ctx))))
	OK(t, f.Claim(ref))
	f.sh(`put second`)
	f.crash()
	f.user(`git prune --expire=now`)
	f.again()
	Equal(t, f.changesTo(ref)+f.changes()+f.user(`git fsck --no-dangling`), "+first +second")
}

func TestPinnedWorktreeWaitsForItsClaim(t *testing.T) {
	f := start(t, project)
	OK(t, errors.Join(f.Claim(ref), f.Pin()))
	_, err := f.pool.Reopen(f.ctx, ref)
	Equal(t, problem.KindOf(err), problem.Paused)
	f.Release()
	f.sh(`put byhand; git add byhand`)
	Equal(t, f.acquire(Work).Dir != f.Dir, true)
	OK(t, f.pool.Salvage(f.ctx, ""))
	f.sh(`put later`)

	f.Worktree = Must(f.pool.Reopen(f.ctx, ref))
	Equal(t, f.changesTo(Must(f.Save(f.ctx))), "+byhand +later")
	OK(t, f.Unclaim())
	f.Release()
	_, err = f.pool.Reopen(f.ctx, ref)
	Equal(t, errors.Is(err, ErrNotPinned), true)
}

func TestCopiesAndKindsShareNothing(t *testing.T) {
	f := start(t, project)
	f.Release()
	f.user(`cp -a . ../copy`)
	copied := startIn(t, At(t, filepath.Join(f.repo.Root, "../copy")), f.cache)
	Equal(t, len(setOf([]string{f.Dir, copied.Dir, f.acquire(Clean).Dir})), 3)
	Equal(t, len(setOf([]string{f.pool.Shared(), copied.pool.Shared()})), 2)
	Equal(t, f.acquire(Work).Dir, f.Dir)
}

func TestCacheDeletedWhileInUse(t *testing.T) {
	f := start(t, project)
	OK(t, f.Claim(ref))
	OK(t, fsutil.RemoveAll(f.cache))
	next := startIn(t, f.repo, f.cache)
	OK(t, next.Claim(ref))
	next.sh(`put new`)
	_, err := f.Save(f.ctx)
	for _, err := range []error{err, f.Reset(f.ctx, f.head, ""), f.Unclaim()} {
		Equal(t, problem.KindOf(err), problem.Paused)
	}
	f.Release()
	next.Release()
	Equal(t, f.changesTo(ref), "+new")
}

func TestRemoval(t *testing.T) {
	f := start(t, project)
	outside := t.TempDir()
	f.sh(`put ../../../shared/mod/f; chmod 555 ../../../shared/mod; for d in . .. ../../../shared; do ln -s ` + outside + ` $d/out; done; put out/theirs`)
	slot := Must(f.pool.Slots())[0]
	Equal(t, slot.Busy && slot.Size > 0 && slot.Path == f.Dir && slot.Kind == Work, true)
	Equal(t, problem.KindOf(f.pool.Remove(f.ctx, slot)), problem.Paused)
	Equal(t, problem.KindOf(f.pool.RemoveCaches(f.ctx)), problem.Paused)
	Equal(t, f.pool.CacheSize() > 0, true)

	f.Release()
	OK(t, errors.Join(f.pool.Remove(f.ctx, slot), f.pool.Remove(f.ctx, Slot{Path: outside}), f.pool.RemoveCaches(f.ctx)))
	Equal(t, len(Must(f.pool.Slots())), 0)
	Equal(t, f.pool.CacheSize(), 0)
	Equal(t, Sh(t, outside, "ls"), "theirs")
}
