package git_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func TestRefsMoveTogetherAndOnlyFromWhereExpected(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `commit first`)
	old, next := Must(repo.Resolve(ctx, "HEAD~")), Must(repo.Resolve(ctx, "HEAD"))
	const a, b = "refs/belay/r/a", "refs/belay/r/b"
	OK(t, repo.UpdateRefs(ctx, git.RefUpdate{Name: a, New: old}))

	err := repo.UpdateRefs(ctx, git.RefUpdate{Name: b, New: old}, git.RefUpdate{Name: a, Old: next, New: next})
	moved, _ := errors.AsType[*git.RefMovedError](err)
	Equal(t, *moved, git.RefMovedError{Name: a, Want: next, Got: old})
	Equal(t, len(Must(repo.Refs(ctx, "refs/belay/r"))), 1)

	var won atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if repo.UpdateRefs(ctx, git.RefUpdate{Name: a, Old: old, New: next}) == nil {
				won.Add(1)
			}
		})
	}
	group.Wait()
	Equal(t, won.Load(), 1)

	Sh(t, repo.Root, `touch -t 200001010000 .git/`+a+`.lock`) // left by a killed process
	OK(t, repo.UpdateRefs(ctx, git.RefUpdate{Name: a, Old: next}, git.RefUpdate{Name: b, Force: true}))
	Equal(t, len(Must(repo.Refs(ctx, "refs/belay"))), 0)
}

func TestAncestry(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `commit first`)
	Equal(t, Must(repo.IsAncestor(ctx, "HEAD~", "HEAD")), true)
	Equal(t, Must(repo.IsAncestor(ctx, "HEAD", "HEAD~")), false)
	Equal(t, second(repo.IsAncestor(ctx, "absent", "HEAD")) != nil, true)
}
