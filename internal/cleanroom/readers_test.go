package cleanroom

import (
	"testing"

	. "belay/internal/git/gittest"
)

func TestReadersRunTestsAndSeeNoWritesOfOthers(t *testing.T) {
	everyConfiner(t, project+"; echo .env >>.gitignore; put .env", func(w *world) {
		w.terms.Setup, w.terms.Copy = []string{"sh -e setup.sh"}, []string{".env"}
		pool := w.env().NewReaderPool()
		defer pool.Close()
		const script = `test ! -e .env; grep old src/a; grep old node_modules/a.json; mktemp
			for f in "$TMPDIR/mark" ~/mark ~/.cache/mark .git/mark; do test ! -e "$f"; touch "$f"; done
			echo new >src/a; echo new >node_modules/a.json`
		for range 2 {
			var releases []func()
			for range 2 {
				seat, release, err := pool.Acquire(w.Context(), "reader", w.terms.Base)
				OK(w, err)
				Equal(w, seat.SetUp, true)
				w.passIn(seat.Policy, script)
				releases = append(releases, release)
			}
			for _, release := range releases {
				release()
			}
		}
	})
}

func TestAReviewerSeesNothingThatChecksLeftAndLeavesNothing(t *testing.T) {
	everyConfiner(t, project, func(w *world) {
		w.terms.Setup = []string{"sh -e setup.sh"}
		const script = `for f in mark node_modules/mark .git/mark ~/mark ~/.cache/mark; do test ! -e "$f"; touch "$f"; done`
		room, on := w.room(), w.change("put a")
		w.pass(room, on, script)
		w.passIn(Must(room.Review(w.Context(), on)).Policy, script)
		w.pass(room, on, script)
	})
}
