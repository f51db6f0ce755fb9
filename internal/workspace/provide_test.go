package workspace

import (
	"context"
	"errors"
	"testing"

	. "belay/internal/git/gittest"
)

// installer is a provision whose setup runs a script and counts its runs.
func (f *fixture) installer(script string, runs *int) Provision {
	return Provision{Key: "1", Setup: func(context.Context) error {
		*runs++
		f.sh(script)
		return nil
	}}
}

// Tidy goes back to the last Reset, and provides again whatever that spoils.
func (f *fixture) Tidy(ctx context.Context) error {
	if err := f.Reset(ctx, f.state.Head, f.state.Files); err != nil || f.provision == nil {
		return err
	}
	return f.Provide(ctx, *f.provision)
}

func TestSetupRunsOnceAKeyAndStaysOutOfSnapshots(t *testing.T) {
	f := start(t, project)
	runs := 0
	p := f.installer(`test ! -e deps/lib; put deps/lib good; mkdir -p deps/empty; put build/tool; put top spoiled; rm src/b`, &runs)
	for range 2 {
		OK(t, f.Provide(f.ctx, p))
		Equal(t, f.changes()+words(f.Modified(f.ctx)), "")
		Equal(t, f.sh(`ls build deps; put build/out; put deps/extra/x`), "build:\ntool\n\ndeps:\nempty\nlib")
		f.again()
	}
	Equal(t, runs, 1)
	p.Key = "2"
	OK(t, f.Provide(f.ctx, p))
	Equal(t, runs, 2)
	OK(t, f.Provide(f.ctx, Provision{}))
	Equal(t, f.sh(`find deps build -type f`), "")
}

func TestNoCheckChangesWhatALaterCheckIsProvided(t *testing.T) {
	f := start(t, project)
	f.user(`put env.log secret`)
	runs := 0
	p := f.installer(`put build/lib good`, &runs)
	p.Copy = []string{"env.log"}
	OK(t, f.Provide(f.ctx, p))
	for _, c := range []struct {
		check string
		runs  int
	}{
		{`put build/more`, 1},
		{`put env.log forged`, 1},
		{`rm env.log; put env.log/x`, 1},
		{`touch -r build/lib ../tmp/t; put build/lib evil; touch -r ../tmp/t build/lib`, 2},
		{`rm build/lib`, 3},
		{`mv build ../tmp; ln -s ../tmp/build build`, 4},
	} {
		f.sh(c.check)
		OK(t, f.Tidy(f.ctx))
		Equal(t, f.sh(`cat build/* env.log`), "goodsecret")
		Equal(t, runs, c.runs)
	}
}

func TestSetupAmidWorkKeepsTheWork(t *testing.T) {
	f := start(t, project)
	f.sh(`put top mine; put new mine; put build/theirs`)
	runs := 0
	p := f.installer(`put top setup; put new setup; put made`, &runs)
	OK(t, f.Provide(f.ctx, p))
	Equal(t, f.changes(), "+new ~top")
	Equal(t, f.sh(`cat top new made`), "mineminex")
	OK(t, f.Tidy(f.ctx)) // that setup may have counted on build/theirs
	Equal(t, runs, 2)
}

func TestFailedSetupLeavesNothingAndRunsAgain(t *testing.T) {
	f := start(t, project)
	ctx, interrupt := context.WithCancel(f.ctx)
	err := f.Provide(ctx, Provision{Key: "1", Setup: func(ctx context.Context) error {
		f.sh(`put half; put top y`)
		interrupt()
		return ctx.Err()
	}})
	Equal(t, errors.Is(err, context.Canceled), true)
	Equal(t, f.changes(), "")
	runs := 0
	OK(t, f.Provide(f.ctx, f.installer(`test ! -e half`, &runs)))
	Equal(t, runs, 1)
}

func TestTrackedFileTakesAProvidedPath(t *testing.T) {
	f := start(t, project)
	runs := 0
	p := f.installer(`[ -e made ] || put made setup`, &runs)
	OK(t, f.Provide(f.ctx, p))
	f.head = f.user(`put made tracked; commit; git rev-parse HEAD`)
	f.again()
	OK(t, f.Provide(f.ctx, p))
	Equal(t, f.sh(`cat made; put made edited`), "tracked")
	Equal(t, f.changes(), "~made")
}

func TestCopiedFiles(t *testing.T) {
	f := start(t, project)
	f.user(`put .git/personal .env; git config core.excludesFile "$PWD/.git/personal"
		put .worktreeinclude '\357\273\277build/\r\n\r\n# note\r\n!build/no\r\n'; put .env one; put src/.env; put build/run; chmod +x build/run
		put a.log; put untracked; put ../shared far; ln -s ../../shared build/far; ln -s run build/near`)
	names := Must(f.pool.Copied(f.ctx, []string{"./.env", "untracked", "top", "absent"}))
	Equal(t, words(names, nil), ".env build/far build/near build/run")

	OK(t, f.Provide(f.ctx, Provision{Copy: names}))
	Equal(t, f.sh(`test -x build/run; test ! -L build/far; cat .env build/far; readlink build/near; put .env edited`), "onefarrun")
	Equal(t, f.changes()+f.user(`cat .env; put .env two`), "one")
	f.again()
	OK(t, f.Provide(f.ctx, Provision{Copy: []string{".env", "gone"}}))
	Equal(t, f.sh(`cat .env; ls build`), "two")
	Equal(t, f.Provide(f.ctx, Provision{Copy: []string{"../shared"}}) != nil, true)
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
	f.head = f.user(`git rm -qr src; commit; git rev-parse HEAD`)
	OK(t, f.Advance(f.ctx, f.head, ""))
	Equal(t, f.changes()+f.sh(`test ! -e src`), "")
}
