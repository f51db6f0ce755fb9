package workspace

import (
	"fmt"
	"path/filepath"
	"testing"

	"belay/internal/fsutil"
	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func repoOf(b *testing.B, files int) (*git.Repo, string) {
	repo := New(b, "put .gitignore build")
	for i := range files {
		OK(b, fsutil.WriteFile(filepath.Join(repo.Root, fmt.Sprintf("src/%d/%d/%d.txt", i/1000, i/50, i)), fmt.Appendf(nil, "%0300d\n", i)))
	}
	return repo, Sh(b, repo.Root, "git config gc.auto 0; commit; git gc -q; git rev-parse HEAD")
}

// attempt is what one attempt asks of the pool: a worktree, a snapshot and a clean room.
func attempt(b *testing.B, repo *git.Repo, cache, head string, n int) {
	ctx, pool := b.Context(), Must(Open(repo, cache))
	work := Must(pool.Acquire(ctx, Work))
	defer work.Release()
	OK(b, work.Reset(ctx, git.Hash(head), ""))
	OK(b, fsutil.WriteFile(work.abs("src/0/0/0.txt"), fmt.Append(nil, n)))
	OK(b, fsutil.WriteFile(work.abs("src/new.txt"), fmt.Append(nil, n)))
	commit := Must(repo.Commit(ctx, Must(work.Snapshot(ctx)), "attempt", git.Hash(head)))
	clean := Must(pool.Acquire(ctx, Clean))
	defer clean.Release()
	OK(b, clean.Reset(ctx, commit, ""))
}

func BenchmarkAttempt(b *testing.B) {
	for _, files := range []int{10, 20_000} {
		repo, head := repoOf(b, files)
		b.Run(fmt.Sprint("cold/", files), func(b *testing.B) {
			for b.Loop() {
				attempt(b, repo, b.TempDir(), head, 0)
			}
		})
		b.Run(fmt.Sprint("warm/", files), func(b *testing.B) {
			cache, n := b.TempDir(), 0
			for attempt(b, repo, cache, head, n); b.Loop(); {
				n++
				attempt(b, repo, cache, head, n)
			}
		})
	}
}
