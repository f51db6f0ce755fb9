package cleanroom

import (
	"path/filepath"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/sandbox"
)

// useGit is what agents and hook managers do with git. It leaves the files as they were.
const useGit = `git describe --tags | grep v1; git log -1; git write-tree; git config core.hooksPath .husky
	echo more >>README; git stash; git diff --exit-code; git stash pop; git add README; git restore --staged --worktree README
	if grep -r made-up .git/config ~/.gitconfig || git remote -v | grep made-up; then false; fi`

func TestGitWorksInEveryKindOfClone(t *testing.T) {
	everyConfiner(t, "commit; put second", func(w *world) {
		Sh(w, w.repo.Root, `git tag v1; git remote add origin https://me:made-up@example.test/repo
			git worktree add -q ../linked; git clone -q --depth 1 "file://$PWD" ../shallow; git clone -q --shared . ../shared`)
		for _, dir := range []string{"[acme] site", "linked", "shallow", "shared"} {
			w.open(filepath.Join(w.home, dir))
			w.pass(w.room(), w.base(), useGit)
			Equal(w, Sh(w, w.repo.Root, "git stash list; git config core.hooksPath || true"), "")
		}
	})
}

func TestGitWorksWithSubmodulesAndLFS(t *testing.T) {
	everyConfiner(t, `git init -q ../lib; (cd ../lib; put file; commit library)
		git -c protocol.file.allow=always submodule -q add ../lib lib
		git lfs install --local >/dev/null; git lfs track '*.bin' >/dev/null; put data.bin content`, func(w *world) {
		w.pass(w.room(), w.base(), `test -z "$(git status --porcelain)"; git -C lib log | grep library
			rm data.bin; git restore data.bin; grep content data.bin`)
	})
}

func TestAnAgentInTheCheckoutReadsNoSecret(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put .gitignore .env; put .codex/config.toml; ln -s .. .agents")
	w.write("private", "made-up")
	Sh(t, w.repo.Root, "git tag v1; git remote add origin https://me:made-up@example.test/repo; put .env made-up")
	policy, release, err := w.env().InCheckout(t.Context(), []string{".env"})
	OK(t, err)
	defer release()
	w.passIn(policy, useGit+`; touch edited; if touch .codex/new || grep -s made-up .env .agents/private; then false; fi`)
	Equal(t, Sh(t, w.repo.Root, "git status --porcelain; git stash list; cat .env"), "?? edited\nmade-up")
}
