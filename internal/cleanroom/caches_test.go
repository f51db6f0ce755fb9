package cleanroom

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"belay/internal/fsutil"
	. "belay/internal/git/gittest"
	"belay/internal/sandbox"
	"belay/internal/workspace"
)

func TestCacheWritesAreKeptOnlyFromTheBaseAndGatedTrees(t *testing.T) {
	everyConfiner(t, "put setup.sh true", func(w *world) {
		w.terms.Setup = []string{`sh setup.sh; mkdir -p "$GOMODCACHE"; test -e "$GOMODCACHE/module" || echo original >"$GOMODCACHE/module"`}
		const patch = `echo patched >"$GOMODCACHE/module"; `
		room := w.room()
		w.pass(room, w.base(), "touch ~/.cache/base")

		failed := w.change("put a")
		w.check(room, failed, patch+"touch ~/.cache/failed; false")
		OK(w, room.Keep(failed.Tree))
		w.pass(room, w.change("put setup.sh 'touch ~/.cache/refused-setup'"), patch+"touch ~/.cache/refused")

		worker := Must(w.env().Acquire(w.Context(), workspace.Work))
		defer worker.Release()
		OK(w, worker.Provision(w.Context(), Target{Head: w.terms.Base}))
		OK(w, w.env().confiner.Prepare(worker.Policy))
		w.passIn(worker.Policy, patch+"touch ~/.cache/worker")

		gated := w.change("put setup.sh 'touch ~/.cache/gated-setup'")
		w.pass(room, gated, "touch ~/.cache/gated")
		OK(w, room.Keep(gated.Tree))

		for _, r := range []*Room{room, w.room()} {
			w.pass(r, w.change("put b"), `grep original "$GOMODCACHE/module"; cd ~/.cache; ls base gated gated-setup
				for name in failed refused refused-setup worker; do test ! -e $name; done`)
		}

		w.terms.Fresh = true
		w.pass(w.room(), w.base(), "test ! -e ~/.cache/base; touch ~/.cache/fresh")
		w.terms.Fresh = false
		w.pass(w.room(), w.base(), "test ! -e ~/.cache/fresh")
	})
}

// A link that one command leaves must not lead belay, or the next sandbox, to the user's files.
func TestLinksThatACheckLeavesAreNotFollowed(t *testing.T) {
	everyConfiner(t, "put web/a", func(w *world) {
		w.write("private/file", "mine")
		w.write(".config/pip/pip.conf", "[global]\n")
		w.Setenv("PRIVATE", w.home+"/private")
		w.terms.Setup = []string{"if test -e web/a; then mkdir web/node_modules; touch web/node_modules/dep; fi"}
		const links = `for d in ~/.cache/go-build ~/.cache/wheels ~/.config; do rm -rf "$d"; ln -s "$PRIVATE" "$d"; done; ln -s "$PRIVATE" ~/.cache/link`
		room := w.room()
		w.pass(room, w.base(), links, `test ! -e ~/.cache/link/file`)
		w.pass(room, w.change(`git rm -qr web; ln -s "$PRIVATE" web`), "test ! -e web/file")
		w.pass(room, w.base(), "test -e web/node_modules/dep")
		Equal(w, Sh(w, w.home, "find private"), "private\nprivate/file")
	})
}

func TestResultsOfTestsAreNotKept(t *testing.T) {
	everyConfiner(t, "", func(w *world) {
		const inCaches = `mkdir -p "$GRADLE_USER_HOME/caches"; cd "$GRADLE_USER_HOME/caches"; `
		w.pass(w.room(), w.base(), inCaches+"mkdir build-cache-1 modules-2; touch build-cache-1/result modules-2/library")
		w.pass(w.room(), w.change("put a"), inCaches+"test -e modules-2/library; test ! -e build-cache-1")
	})
}

func TestOvergrownCachesStartAfreshOnceNothingUsesThem(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "")
	w.terms.Setup = []string{"touch ~/.cache/download"}
	room := w.room()
	w.pass(room, w.base(), "truncate -s 17G ~/.cache/sparse")
	w.wantSetups(1)
	room.Release()
	survives := func(check string, setups int) {
		t.Helper()
		w.host.BoundCaches()
		w.pass(room, w.base(), "test -e ~/.cache/download; "+check)
		w.wantSetups(setups)
	}
	survives("test -e ~/.cache/sparse", 0) // It is not yet time to measure.

	yesterday := time.Now().Add(-measureEvery)
	OK(t, os.Chtimes(filepath.Join(w.host.caches().dir, measuredFile), yesterday, yesterday))
	survives("test -e ~/.cache/sparse", 0) // The room is in use.
	room.Release()
	survives("test ! -e ~/.cache/sparse", 1)
}

func TestLayersAreBoundedInNumberAndSize(t *testing.T) {
	for size, kept := range map[string]int{"1K": mostLayers, "1300M": 3, "5G": leastLayers} {
		store := layerStore{t.TempDir()}
		var last string
		for range mostLayers + 2 {
			l := Must(store.begin("key"))
			Sh(t, l.dir, "truncate -s "+size+" sparse")
			OK(t, Must(store.publish(l)).Close())
			last = l.dir
		}
		Equal(t, len(Must(os.ReadDir(store.dir))), kept)
		Equal(t, fsutil.Exists(last), true)
	}
}
