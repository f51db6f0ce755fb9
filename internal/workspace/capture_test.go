package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

const ignoring = `mkdir src; echo a > src/app.py; printf 'build/\ndist/\nlib/\n*.log\n' > .gitignore; git add -A; git commit -qm first`

func (f *fixture) capture() Capture {
	return Must(f.Capture(f.ctx, func(name string) bool { return strings.Contains(name, "named") }, []string{"dist/patched.yaml", "src/app.py", "gone.py"}))
}

func TestCaptureTellsIgnoredSourceFromOutput(t *testing.T) {
	f := start(t, ignoring)
	f.sh(`mkdir -p src/build build/lib dist lib; echo x | tee src/build/steps.py src/build/x.o build/lib/app.py dist/bundle.js run.log
		mkdir -p many/build; echo x | tee many/kept.txt lib/named.js lib/chunk.js dist/patched.yaml
		for i in $(seq 40); do echo x | tee lib/m$i.html many/build/m$i.py; done`)
	c := f.capture()
	var names []string
	for _, change := range c.Ignored {
		if !strings.HasPrefix(change.Path, "many/build/") {
			names = append(names, change.Path)
		}
	}
	Equal(t, strings.Join(names, " "), "dist/patched.yaml lib/named.js src/build/steps.py")
	Equal(t, len(c.Ignored)-len(names), 40)
	Equal(t, len(Must(f.repo.Changes(f.ctx, f.state.Files, c.Tree))), 1)
}

func TestCaptureLeavesOutWhatIsTooLargeOrDeep(t *testing.T) {
	f := start(t, ignoring)
	root := Must(os.OpenRoot(f.Dir))
	defer root.Close()
	deep := strings.Repeat("a-rather-long-directory/", 220)
	OK(t, errors.Join(root.MkdirAll(deep, 0o700), root.WriteFile(deep+"x", nil, 0o600), root.WriteFile("big", nil, 0o600)))
	OK(t, os.Truncate(f.abs("big"), 200<<20))
	c := f.capture()
	Equal(t, f.changesTo(string(c.Tree)), "")
	Equal(t, fmt.Sprint(c.TooLarge), "map[big:209715200]")
	Equal(t, strings.Join(c.TooDeep, " "), strings.Repeat("a-rather-long-directory/", 8)[:191])
	f.again()
	Equal(t, f.listing(), ".gitignore src src/app.py")
}

func TestAnEmptiedWorktreeIsNoChange(t *testing.T) {
	for name, script := range map[string]string{
		"deleted": `rm -rf "$PWD"`, "emptied": `rm -rf src .gitignore`, "remade": `rm -rf src .git .gitignore; echo x > new`,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, ignoring)
			OK(t, f.Claim(ref))
			f.sh(script)
			_, err := f.Snapshot(f.ctx)
			Equal(t, errors.Is(err, ErrEmptied), true)
			f.again()
			Equal(t, Must(f.repo.Lookup(f.ctx, ref)), "")
			Equal(t, f.listing(), ".gitignore src src/app.py")
		})
	}
}

func TestWorkFollowsARepositoryThatWasCopiedOrReplaced(t *testing.T) {
	for name, script := range map[string]string{"copied": `cp -a "$PWD" "$TO"`, "replaced": `here=$PWD; mv "$here" "$TO"; git init -q "$here"`} {
		t.Run(name, func(t *testing.T) {
			f := start(t, ignoring)
			OK(t, f.Claim(ref))
			f.sh(`echo edit >> src/app.py`)
			f.crash()
			to := filepath.Join(t.TempDir(), "other")
			f.user("TO=" + to + "; " + script)
			repo := Must(git.Open(f.ctx, to))
			pool := Must(Open(repo, f.cache))
			Must(pool.Acquire(f.ctx, Work)).Release() // Another run comes first.
			OK(t, pool.Salvage(f.ctx, ref))
			Equal(t, string(Must(repo.ReadFile(f.ctx, ref, "src/app.py"))), "a\nedit\n")

			// What the copy has done since is never overwritten.
			own := Must(repo.Commit(f.ctx, f.head, "later", f.head))
			OK(t, errors.Join(repo.UpdateRefs(f.ctx, git.RefUpdate{Name: ref, New: own, Force: true}), pool.Salvage(f.ctx, ref)))
			Equal(t, Must(repo.Lookup(f.ctx, ref)), own)
		})
	}
}

func TestAnUnreadableStateIsAnError(t *testing.T) {
	f := start(t, ignoring)
	OK(t, f.Claim(ref))
	f.sh(`echo edit >> src/app.py; echo damaged > ../state`)
	f.crash()
	Equal(t, strings.Contains(fmt.Sprint(f.pool.Salvage(f.ctx, ref)), "may hold unsaved work"), true)
	Equal(t, f.acquire(Work).Dir != f.Dir, true)
	Equal(t, f.sh(`cat src/app.py`), "a\nedit")
}

func TestADiskThatIgnoresCaseRefusesTwins(t *testing.T) {
	f := start(t, ignoring)
	OK(t, os.Symlink(treeDir, f.own("TREE"))) // This is how such a disk is recognized.
	f.user(`mkdir src/Lib; echo x > src/Lib/a; git add -A; git commit -qm one`)
	OK(t, f.Reset(f.ctx, "HEAD", ""))
	f.user(`mkdir src/lib; echo x > src/lib/b; git add -Af; git commit -qm two`)
	Equal(t, strings.Contains(fmt.Sprint(f.Reset(f.ctx, "HEAD", "")), "both src/Lib and src/lib"), true)
}
