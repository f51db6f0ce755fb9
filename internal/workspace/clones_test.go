package workspace

import (
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
	"belay/internal/problem"
)

func TestKindsOfClone(t *testing.T) {
	const clone = `git clone -q --template= "file://$PWD" ../clone `
	for name, script := range map[string]string{
		"shallow":      clone + `--depth 1`,
		"partial":      `git config uploadpack.allowFilter true; ` + clone + `--filter=blob:none --sparse`,
		"sparse":       clone + `; git -C ../clone sparse-checkout set --sparse-index other`,
		"detached":     clone + `; git -C ../clone checkout -q --detach`,
		"separate":     clone + `--separate-git-dir ../dir.git`,
		"shared":       `git clone -q --shared . ../clone`,
		"linked":       `git worktree add -q ../clone`,
		"bare, linked": `git clone -q --bare . ../bare; git -C ../bare worktree add -q ../clone`,
		"reftable":     clone + `--ref-format=reftable || ` + clone, // from Git 2.45
		"sha256":       `git init -q --object-format=sha256 ../clone; git archive HEAD | tar -xC ../clone; cd ../clone; commit second`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := New(t, project+`; commit; put src/a 'two\n'`)
			Sh(t, origin.Root, `git commit -q --amend -m second; `+script)
			f := startIn(t, At(t, filepath.Join(origin.Root, "../clone")), t.TempDir())
			Equal(t, f.sh(`git status --porcelain; git log -1 --format=%s; cat src/a`), "second\ntwo")
			OK(t, f.Claim(ref))
			f.sh(`put src/a three; put src/c; rm top`)
			f.again()
			Equal(t, f.changesTo(ref), "~src/a +src/c -top")
			OK(t, f.Reset(f.ctx, ref, ""))
			Equal(t, f.sh(`git status --porcelain; cat src/a`)+f.user(`git status --porcelain`), "three")
		})
	}
}

const withSubmodules = `add() { git -c protocol.file.allow=always submodule -q add "$@"; }
	git init -q ../inner; (cd ../inner; put deep; commit)
	git init -q ../lib; (cd ../lib; put .gitignore '*.o'; put code v1; add ../inner inner; commit)
	put top; add ../lib vendor/lib; add ../inner unused; git -c protocol.file.allow=always submodule -q update --init --recursive
	commit; git submodule -q deinit unused; rm -rf ../lib ../inner`

func TestSubmodules(t *testing.T) {
	f := start(t, withSubmodules)
	const look = `git status --porcelain; ls unused; cat vendor/lib/code vendor/lib/inner/deep; git -C vendor/lib log -1 --format=%s`
	Equal(t, f.sh(look), "v1xcommit")
	f.sh(`put vendor/lib/code mine; put vendor/lib/a.o; put vendor/lib/inner/new; put unused/new; put top y`)
	Equal(t, f.changes(), "~top")
	Equal(t, strings.Join(f.capture().InSubmodules, " "), "unused/new vendor/lib/code vendor/lib/inner/new")
	Equal(t, words(f.Modified(f.ctx)), "top vendor/lib/code")
	f.again()
	Equal(t, f.sh(look)+strings.Join(f.capture().InSubmodules, " "), "v1xcommit")

	f.head = git.Hash(f.user(`(cd vendor/lib; put code v2; commit); commit; git rev-parse HEAD`))
	f.again()
	Equal(t, f.sh(look), "v2xcommit")

	f.user(`git worktree add -q ../linked`)
	Equal(t, startIn(t, At(t, filepath.Join(f.repo.Root, "../linked")), f.cache).sh(look), "v2xcommit")

	f.user(`git update-index --cacheinfo 160000,` + strings.Repeat("1", 40) + `,vendor/lib; git commit -qm bump`)
	err := f.Reset(f.ctx, "HEAD", "")
	Equal(t, problem.KindOf(err) == problem.Broken && strings.Contains(err.Error(), "git submodule update"), true)
}

const withLFS = `git lfs install --local --skip-repo >/dev/null; put .gitattributes '*.bin filter=lfs diff=lfs merge=lfs -text\n'; put a.bin large`

func needLFS(t *testing.T) {
	t.Helper()
	if Sh(t, ".", `command -v git-lfs || :`) == "" {
		t.Skip("git-lfs is not installed")
	}
}

func TestLFS(t *testing.T) {
	needLFS(t)
	f := start(t, withLFS)
	Equal(t, f.sh(`cat a.bin; touch a.bin; put new.bin larger`), "large")
	tree := Must(f.Snapshot(f.ctx))
	Equal(t, f.changesTo(string(tree)), "+new.bin")
	Equal(t, strings.Contains(string(Must(f.repo.ReadFile(f.ctx, string(tree), "new.bin"))), "oid sha256:"), true)
	OK(t, f.Reset(f.ctx, f.head, tree))
	Equal(t, f.sh(`cat a.bin new.bin`), "largelarger")
	Equal(t, f.listing(), ".gitattributes a.bin new.bin")
}
