package workspace

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

func TestResetShowsFilesAsWorkOnHead(t *testing.T) {
	f := start(t, project)
	f.sh(`put src/a 'two\n'; put new; rm top`)
	tree := Must(f.Snapshot(f.ctx))
	f.Worktree = f.acquire(Clean)
	for range 2 { // a checkout, then an update
		OK(t, f.Reset(f.ctx, "HEAD", tree))
		Equal(t, f.sh(`git rev-parse HEAD; git status --porcelain`), string(f.head)+"\n M src/a\n D top\n?? new")
		Equal(t, Must(f.Snapshot(f.ctx)), tree)
		Equal(t, words(f.Modified(f.ctx)), "")
		OK(t, f.Reset(f.ctx, f.head, ""))
	}
}

func TestResetRewritesOnlyWhatDiffers(t *testing.T) {
	f := start(t, project)
	before := Must(stampAt(f.abs("src/b")))
	f.sh(`put top y; put build/out; rm src/a; put src/a/x`)
	f.head = git.Hash(f.user(`put src/c; rm top; put top/in; commit; git rev-parse HEAD`))
	f.again()
	Equal(t, f.listing(), ".gitignore kept.log src src/.gitignore src/a src/b src/c top top/in")
	Equal(t, Must(stampAt(f.abs("src/b"))), before)

	f.head = git.Hash(f.user(`put .gitattributes 'a eol=crlf\n'; commit; git rev-parse HEAD`))
	f.again()
	Equal(t, f.sh(`wc -c < src/a`), "5")
}

func TestResetFollowsNoLink(t *testing.T) {
	f := start(t, project)
	outside := t.TempDir()
	f.sh(`rm -r src top; ln -s ` + outside + ` src; put src/a theirs; put src/c theirs; ln -s src/c top; ln -s ` + outside + ` out`)
	f.head = git.Hash(f.user(`put src/c; rm src/a; commit; git rev-parse HEAD`))
	f.again()
	Equal(t, f.sh(`git status --porcelain; cat `+outside+`/*`), "theirstheirs")
}

func TestResetRecoversFromDamage(t *testing.T) {
	f := start(t, project)
	for _, damage := range []string{`put ../state junk`, `put ../index junk`, `touch ../index.lock`, `rm -r .git`, `rm -r ../tree`, `rm -rf ` + f.cache} {
		f.Release()
		f.sh(`put top y; put left; ` + damage)
		f.again()
		Equal(t, f.changes()+f.sh(`git status --porcelain`), "")
	}
	Equal(t, f.Reset(f.ctx, git.Hash(strings.Repeat("1", 40)), "") != nil, true)
	OK(t, f.Reset(f.ctx, f.head, ""))
	Equal(t, f.changes(), "")
}

// Git itself is the judge of what a snapshot and a reset should give.
func TestRandomWorkAgreesWithGit(t *testing.T) {
	f := start(t, `put a/a; put b; put kept`)
	random := rand.New(rand.NewPCG(1, 2))
	trees := []string{string(f.head)}
	const byGit = `export GIT_INDEX_FILE=../test-index; rm -f $GIT_INDEX_FILE; git add -A; git write-tree`
	for range 25 {
		var script strings.Builder
		for range 4 {
			name := "."
			for range 1 + random.IntN(3) {
				fmt.Fprintf(&script, "if [ -L %[1]s ] || [ ! -d %[1]s ]; then rm -f %[1]s; mkdir %[1]s; fi\n", name)
				name += "/" + string(rune('a'+random.IntN(2)))
			}
			action := []string{"echo 1 > $f", "echo 2 > $f", "echo 1 > $f; chmod +x $f", "ln -s ../a $f", ":"}[random.IntN(5)]
			fmt.Fprintf(&script, "f=%s; rm -rf $f; %s\n", name, action)
		}
		want := f.sh(script.String() + byGit)
		Equal(t, Must(f.Snapshot(f.ctx)), git.Hash(want))
		trees = append(trees, want)
		target := trees[1+random.IntN(len(trees)-1)]
		OK(t, f.Reset(f.ctx, f.head, git.Hash(target)))
		Equal(t, f.sh(`find . -mindepth 1 -path ./.git -prune -o -type d -empty -print; `+byGit), target)
	}
}
