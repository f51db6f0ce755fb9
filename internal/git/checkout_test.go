package git_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
)

func TestDirtyCheckoutIsReadAndLeftAlone(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `put .gitignore .env; put a; put b; put c`)
	const own = `cksum .git/index; ls .git`
	before := Sh(t, repo.Root, `git mv a moved; put b edited; touch c; put 'new/-é x'; put .env; `+own)
	Equal(t, strings.Join(Must(repo.Dirty(ctx)), ","), "a,b,moved,new/-é x")
	Equal(t, Changes(t, repo, "HEAD", Must(repo.SnapshotCheckout(ctx))), "-a ~b +moved +new/-é x")
	Equal(t, Sh(t, repo.Root, own), before)
}

func TestSnapshotOfASparseCheckoutKeepsWhatIsNotThere(t *testing.T) {
	t.Parallel()
	repo := New(t, `put in/a; put out/a`)
	Sh(t, repo.Root, `git sparse-checkout set --sparse-index in; put in/a edited; put elsewhere/new`)
	Equal(t, Changes(t, repo, "HEAD", Must(repo.SnapshotCheckout(t.Context()))), "+elsewhere/new ~in/a")
}

func TestCheckedOut(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `commit first; git branch idle`)
	Sh(t, repo.Root, `git worktree add -q ../busy; cd ../busy; put f; commit; git rebase -q --exec false HEAD~ || :`)
	Equal(t, Must(repo.CheckedOut(ctx, "refs/heads/main")), repo.Root)
	Equal(t, Must(repo.CheckedOut(ctx, "refs/heads/busy")), filepath.Join(repo.Root, "../busy"))
	Equal(t, Must(repo.CheckedOut(ctx, "refs/heads/idle")), "")
}

func TestMoveBranchLosesNothing(t *testing.T) {
	t.Parallel()
	ctx, repo := t.Context(), New(t, `put .gitignore secret; put a; put mine; commit; git branch idle; put a new; put secret theirs; git add -f secret`)
	from, to := Must(repo.Resolve(ctx, "HEAD~")), Must(repo.Resolve(ctx, "HEAD"))
	const main = "refs/heads/main"
	for _, name := range []string{"a", "secret"} {
		Sh(t, repo.Root, `git reset -q --hard idle; put `+name+` unsaved`)
		refused(t, repo.MoveBranch(ctx, main, from, to), problem.Paused, name)
		Equal(t, Sh(t, repo.Root, `git rev-parse HEAD; cat `+name+`; rm -f secret`), string(from)+"\nunsaved")
	}
	Sh(t, repo.Root, `put mine unsaved; git config branch.main.mergeOptions --squash; git config merge.ff false`)
	OK(t, repo.MoveBranch(ctx, main, from, to))
	Equal(t, Sh(t, repo.Root, `git rev-parse HEAD; cat a mine`), string(to)+"\nnewunsaved")

	_, moved := errors.AsType[*git.RefMovedError](repo.MoveBranch(ctx, main, from, to))
	Equal(t, moved, true)
	OK(t, repo.MoveBranch(ctx, "refs/heads/idle", from, to))
	Equal(t, Must(repo.Resolve(ctx, "idle")), to)
}
