package workspace

import (
	"os"
	"testing"

	"belay/internal/fsutil"
	. "belay/internal/git/gittest"
)

const project = `put .gitignore 'build/\n*.log\n'; put src/a 'one\n'; put src/b; put src/.gitignore 'gen\n'; put top; put kept.log; git add -f kept.log`

func TestSnapshotHoldsTheWorkAndResetUndoesIt(t *testing.T) {
	f := start(t, project)
	pristine := f.listing()
	for _, c := range []struct{ name, work, want string }{
		{"nothing", `touch top; mkdir empty`, ""},
		{"edit, add and delete", `put src/a two; put new/c; rm top`, "+new/c ~src/a -top"},
		{"same size and time", `touch -r src/a ../time; put src/a 'two\n'; touch -r ../time src/a`, "~src/a"},
		{"rename", `mv top src/top`, "+src/top -top"},
		{"mode", `chmod +x top`, "~top"},
		{"ignored", `put build/out; put src/x.log; put src/gen/deep/y; put gen`, "+gen"},
		{"tracked though ignored", `put kept.log y`, "~kept.log"},
		{"new rule", `echo hidden >> .gitignore; put hidden`, "~.gitignore +hidden"},
		{"removed rule", `rm .gitignore; put build/out`, "-.gitignore"},
		{"nested rule", `put new/.gitignore 'a\n!*.log'; put new/a; put new/b.log`, "+new/.gitignore +new/a"},
		{"old directory ignores itself", `put src/.gitignore '*'; put src/c`, "~src/.gitignore +src/c"},
		{"new directory ignores itself", `put new/.gitignore '*\r\n'; put new/deep/a`, "+new/.gitignore"},
		{"tool's cache", `put .cache/.gitignore '# made\n*\n'; put .cache/CACHEDIR.TAG; put .cache/v`, ""},
		{"nested repository", `git init -q app; cd app; put main; commit`, "+app/main"},
		{"odd names", `put -rf; put 'a b'; put 'é'; put ':(top)*'; put 'l
m/"q'`, "+-rf +:(top)* +a b +l\nm/\"q +é"},
		{"names that git refuses", `put git~1/a; put new/.GIT/a; ln -s top .gitmodules; put 'a\b'`, `+a\b`},
		{"file to directory", `rm top; put top/in`, "-top +top/in"},
		{"directory to link", `rm -r src; ln -s ../tmp src`, "+src -src/.gitignore -src/a -src/b"},
		{"pipes", `rm top; mkfifo top pipe`, "-top"},
		{"closed", `put new/a; chmod 0 new/a new src`, "+new/a"},
		{"commit", `put top y; commit`, "~top"},
		{"index flags", `git update-index --assume-unchanged top; put top y`, "~top"},
		{"another .git", `rm -r .git; git init -q; git config core.fsmonitor 'touch ran'; echo '*' > .git/info/exclude; put new`, "+new"},
	} {
		f.sh(c.work)
		if got := f.changes(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		f.again()
		if got := f.listing() + f.sh(`git status --porcelain; git rev-parse HEAD`); got != pristine+string(f.head) {
			t.Errorf("%s: reset left %q", c.name, got)
		}
	}
	Equal(t, f.user(`git fsck --no-dangling 2>&1; git status --porcelain; git worktree list | wc -l`), "1")
}

func TestSnapshotKeepsLineEndingsAndIgnoresNewAttributes(t *testing.T) {
	f := start(t, `put old.txt 'a\r\n'; put raw 'a\r\n'; commit
		put .gitattributes '*.bat text eol=crlf\n*.txt text=auto\n'; put run.bat 'a\r\n'`)
	f.user(`git config core.autocrlf true; git config filter.mine.clean 'tr a-z A-Z'`)
	Equal(t, f.sh(`wc -c < run.bat`), "3")
	f.sh(`for f in run.bat old.txt raw new.txt; do printf 'b\r\n' >> $f; done; put .gitattributes '* filter=mine\n'`)
	tree := Must(f.Snapshot(f.ctx))
	for name, want := range map[string]string{"run.bat": "a\nb\n", "old.txt": "a\r\nb\r\n", "raw": "a\r\nb\r\n", "new.txt": "b\n"} {
		Equal(t, string(Must(f.repo.ReadFile(f.ctx, string(tree), name))), want)
	}
}

func TestUsersSettingsAndHooksChangeNothing(t *testing.T) {
	repo := New(t, project)
	Sh(t, repo.Root, `put .git/all '*'; put .git/upper '* filter=up'
		for h in post-checkout post-index-change reference-transaction; do put .git/hooks/$h "#!/bin/sh\ntouch $PWD/ran; exit 1"; done; chmod +x .git/hooks/*
		git config core.excludesFile "$PWD/.git/all"; git config core.attributesFile "$PWD/.git/upper"; git config filter.up.clean 'tr a-z A-Z'
		git config core.fsmonitor "$PWD/.git/hooks/post-checkout"
		for s in core.fileMode=false core.symlinks=false core.splitIndex=true core.ignoreStat=true commit.gpgSign=true; do git config ${s%=*} ${s#*=}; done`)
	const own = `cat .git/config .git/index .git/HEAD | cksum; ls . .git/hooks`
	before := Sh(t, repo.Root, own)
	for _, name := range []string{"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"} {
		t.Setenv(name, os.DevNull)
	}
	f := startIn(t, repo, t.TempDir())
	OK(t, f.Claim(ref))
	f.sh(`put new lower; chmod +x top`)
	commit := Must(f.Save(f.ctx))
	Equal(t, f.changesTo(commit), "+new ~top")
	Equal(t, string(Must(repo.ReadFile(f.ctx, commit, "new"))), "lower")
	Equal(t, f.user(own), before)
}

func TestModifiedAndTouched(t *testing.T) {
	f := start(t, project)
	touched := Must(f.Touched(f.ctx))
	f.sh(`touch top; put build/out`)
	Equal(t, Must(touched(f.ctx)), false)
	f.sh(`put new`)
	Equal(t, Must(touched(f.ctx)), true)
	Equal(t, words(f.Modified(f.ctx)), "")
	f.sh(`put src/a 'two\n'; rm src/b`)
	Equal(t, words(f.Modified(f.ctx)), "src/a src/b")
	OK(t, f.Reset(f.ctx, f.head, ""))
	Equal(t, f.changes(), "")
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	f := start(t, project)
	const name = "caf\xe9/a"
	if fsutil.WriteFile(f.abs(name), nil) != nil {
		t.Skip("this file system allows only UTF-8")
	}
	tree := Must(f.Snapshot(f.ctx))
	Equal(t, f.changesTo(string(tree)), "+"+name)
	Equal(t, Must(f.repo.Apply(f.ctx, f.head, Must(f.repo.Changes(f.ctx, f.head, tree)))), tree)
	OK(t, f.Restore(f.ctx, f.head, []string{name}))
	Equal(t, f.changes(), "")
}

func TestRestore(t *testing.T) {
	f := start(t, project)
	outside := t.TempDir()
	f.sh(`put top y; put stray/deep/x; put mine; rm -r src; ln -s ` + outside + ` src; put src/a theirs; put src/c theirs`)
	OK(t, f.Restore(f.ctx, f.head, []string{"top", "stray/deep/x", "src/c", "src/a"}))
	Equal(t, f.changes(), "+mine -src/.gitignore -src/b")
	Equal(t, f.sh(`test ! -e stray; cat `+outside+`/*`), "theirstheirs")
	for _, name := range []string{"../index", ".git", ".", "/etc"} {
		Equal(t, f.Restore(f.ctx, f.head, []string{name}) != nil, true)
	}
}
