package workspace

import (
	"context"
	"os"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func TestMain(m *testing.M) {
	Isolate()
	os.Exit(m.Run())
}

const ref = "refs/belay/run/work"

// fixture is a repository, its pool, and a worktree reset to its HEAD.
type fixture struct {
	*testing.T
	*Worktree
	pool  *Pool
	ctx   context.Context
	cache string
	head  git.Hash
}

func start(t *testing.T, script string) *fixture {
	t.Helper()
	t.Parallel()
	return startIn(t, New(t, script), t.TempDir())
}

func startIn(t *testing.T, repo *git.Repo, cache string) *fixture {
	t.Helper()
	f := &fixture{T: t, ctx: t.Context(), cache: cache, pool: Must(Open(repo, cache)), head: Must(repo.Resolve(t.Context(), "HEAD"))}
	f.Worktree = f.acquire(Work)
	OK(t, f.Reset(f.ctx, f.head, ""))
	return f
}

func (f *fixture) acquire(kind Kind) *Worktree {
	w := Must(f.pool.Acquire(f.ctx, kind))
	f.Cleanup(w.Release)
	return w
}

// again releases the worktree and takes one anew, as the next run would.
func (f *fixture) again() {
	f.Helper()
	f.Release()
	f.Worktree = f.acquire(Work)
	OK(f, f.Reset(f.ctx, f.head, ""))
}

// crash leaves the worktree as a killed process would.
func (f *fixture) crash() { f.unlock() }

func (f *fixture) sh(script string) string   { f.Helper(); return Sh(f, f.Dir, script) }
func (f *fixture) user(script string) string { f.Helper(); return Sh(f, f.repo.Root, script) }

func (f *fixture) changes() string { return f.changesTo(string(Must(f.Snapshot(f.ctx)))) }

func (f *fixture) changesTo(rev string) string { return Changes(f, f.repo, f.head, git.Hash(rev)) }

func (f *fixture) listing() string {
	return strings.Join(strings.Fields(f.sh(`find . -mindepth 1 -path ./.git -prune -o -print | cut -c3- | LC_ALL=C sort`)), " ")
}

func words(names []string, err error) string { return strings.Join(Must(names, err), " ") }
