package workspace

import (
	"path/filepath"
	"testing"

	"belay/internal/git"
	. "belay/internal/git/gittest"
)

// setUp runs a script as setup would, and gives the provision of what it made.
func (f *fixture) setUp(script string, layers ...string) Provision {
	p := Provision{Setup: filepath.Join(f.TempDir(), "made"), Layers: layers}
	f.sh(script)
	Must(f.TakeNew(f.ctx, p.Setup))
	return p
}

func (f *fixture) provideAfresh(p Provision) string {
	OK(f, f.Reset(f.ctx, f.head, ""))
	return words(f.Provide(f.ctx, p))
}

func TestSetupsFilesStayOutOfSnapshotsAndLeaveNothingBehind(t *testing.T) {
	f := start(t, project)
	clean := f.listing()
	p := f.setUp(`put deps/lib good; mkdir -p deps/empty; put src/made; put web/modules/x; put top spoiled; rm src/b`, "web/modules")
	for range 2 {
		Equal(t, f.provideAfresh(p), "web/modules")
		Equal(t, f.sh(`ls deps web/modules; put web/modules/own`), "deps:\nempty\nlib\n\nweb/modules:")
		Equal(t, f.changes()+words(f.Modified(f.ctx))+f.sh(`rm web/modules/own; put deps/extra/x`), "")
	}
	f.provideAfresh(Provision{})
	Equal(t, f.listing(), clean)
}

func TestNoCheckChangesWhatALaterCheckIsProvided(t *testing.T) {
	f := start(t, project)
	f.user(`put env.log secret`)
	p := f.setUp(`put build/lib good`)
	p.Copy = []string{"env.log"}
	for _, check := range []string{
		`:`, `put build/more`, `put env.log forged`, `rm env.log; put env.log/x`,
		`touch -r build/lib ../t; put build/lib evil; touch -r ../t build/lib`, `rm build/lib`, `mv build ..; ln -s ../build build`,
	} {
		f.sh(check)
		f.provideAfresh(p)
		Equal(t, f.sh(`cat build/* env.log`), "goodsecret")
	}
}

func TestTrackedFileTakesAProvidedPath(t *testing.T) {
	f := start(t, project)
	p := f.setUp(`put made setup; put vendor/a`, "vendor")
	f.provideAfresh(p)
	f.head = git.Hash(f.user(`put made tracked; put vendor/b; commit; git rev-parse HEAD`))
	Equal(t, f.provideAfresh(p), "")
	Equal(t, f.sh(`cat made; ls vendor; put made edited; put vendor/b edited`), "trackedb")
	Equal(t, f.changes(), "~made ~vendor/b")
}

func TestTouchingAFileThatPredatesItsAttributesChangesNothing(t *testing.T) {
	f := start(t, `put old.txt 'a\r\n'; put other.txt 'a\r\n'; commit; put .gitattributes '*.txt text\n'; git add .gitattributes; git commit -qm rules; git update-index --assume-unchanged old.txt other.txt; put new`)
	f.sh(`touch old.txt; put other.txt 'b\r\n'`)
	Equal(t, words(f.Modified(f.ctx))+" "+f.changes(), "other.txt ~other.txt")
}

func TestCopiedFiles(t *testing.T) {
	f := start(t, project)
	f.user(`put .git/personal .env; git config core.excludesFile "$PWD/.git/personal"
		put .worktreeinclude '\357\273\277build/\r\n\r\n# note\r\n!build/no\r\n'; put .env one; put src/.env; put build/run; chmod +x build/run
		put a.log; put untracked; put ../shared far; ln -s ../../shared build/far; ln -s run build/near`)
	names := Must(f.pool.Copied(f.ctx, []string{"./.env", "untracked", "top", "absent"}))
	Equal(t, words(names, nil), ".env build/far build/near build/run")

	Must(f.Provide(f.ctx, Provision{Copy: names}))
	Equal(t, f.sh(`test -x build/run; test ! -L build/far; cat .env build/far; readlink build/near; put .env edited`), "onefarrun")
	Equal(t, f.changes()+f.user(`cat .env; put .env two`), "one")
	f.again()
	Must(f.Provide(f.ctx, Provision{Copy: []string{".env", "gone"}}))
	Equal(t, f.sh(`cat .env; ls build`), "two")
	_, err := f.Provide(f.ctx, Provision{Copy: []string{"../shared"}})
	Equal(t, err != nil, true)
}

func TestAdvanceTrustsOnlyWhatWasSeenSinceADisturbance(t *testing.T) {
	f := start(t, project)
	for _, look := range []bool{true, false} {
		f.Disturb()
		f.sh(`put top spoiled; put left/over; mkdir empty`)
		if look {
			Equal(t, words(f.Modified(f.ctx)), "top")
		}
		OK(t, f.Advance(f.ctx, f.head, ""))
		Equal(t, f.changes()+f.sh(`test ! -e left; test ! -e empty`), "")
	}
	f.head = git.Hash(f.user(`git rm -qr src; commit; git rev-parse HEAD`))
	OK(t, f.Advance(f.ctx, f.head, ""))
	Equal(t, f.changes()+f.sh(`test ! -e src`), "")
}
