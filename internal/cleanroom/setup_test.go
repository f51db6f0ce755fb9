package cleanroom

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "belay/internal/git/gittest"
	"belay/internal/sandbox"
)

// project has a setup that copies one source file among its dependencies.
const project = `put .gitignore 'node_modules\n'; put schema/a.json old; put src/a old
put setup.sh 'mkdir node_modules; cp schema/a.json node_modules\n'`

func TestSetupRunsAgainOnlyForFilesThatItRead(t *testing.T) {
	everyConfiner(t, project, func(w *world) {
		w.terms.Setup = []string{"sh -e setup.sh"}
		room := w.room()
		w.pass(room, w.base(), "grep old node_modules/a.json")
		w.wantSetups(1)
		w.pass(room, w.change("put src/a new; put src/b"), "grep old node_modules/a.json")
		w.wantSetups(0)
		// Its mkdir would fail if anything of the last setup were left.
		w.pass(room, w.change("put schema/a.json new"), "grep new node_modules/a.json")
		w.wantSetups(1)
		w.pass(room, w.base(), "grep old node_modules/a.json")
		w.wantSetups(0)
	})
}

func TestWorktreesShareOneSetupAndNoWrites(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, project)
	w.terms.Setup = []string{"sh -e setup.sh; echo tool >~/installed"}
	rooms := []*Room{w.room(), w.room(), w.room()}
	var all sync.WaitGroup
	for _, room := range rooms {
		all.Go(func() {
			w.pass(room, w.base(), "grep old node_modules/a.json; grep tool ~/installed; rm node_modules/a.json ~/installed")
		})
	}
	all.Wait()
	w.wantSetups(1)
	w.pass(rooms[0], w.base(), "grep old node_modules/a.json; echo built >node_modules/out", "grep built node_modules/out")
}

func TestWhatSetupDependsOn(t *testing.T) {
	for name, c := range map[string]struct{ base, setup, change string }{
		"a file in a listed directory": {"put d/a", "ls d >out", "put d/new/b"},
		"a file that it looks for":     {"put d/a", "cat d/a >out; if test -e d/b; then cat d/b >out; fi", "put d/b new"},
		"a link":                       {"put a old; put b new; mkdir d; ln -s ../a d/l", "cat d/l >out", "ln -sf ../b d/l"},
		"a hard link":                  {"put d/a old", "ln d/a out", "put d/a new"},
		"git's history":                {"put d/a old", "git show HEAD:d/a >out", "put d/a new"},
		"git's index":                  {"put d/a", "git ls-files >out", "put d/new"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Bubblewrap, c.base)
			w.terms.Setup = []string{c.setup}
			w.pass(w.room(), w.change(c.change), "grep new out")
		})
	}
}

func TestSetupRunsAgainWhenTheUsersSettingsChange(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "")
	w.terms.Setup = []string{`echo "$NODE_ENV" >out; cat ~/.npmrc >>out || true`}
	t.Setenv("NODE_ENV", "production")
	w.pass(w.room(), w.base(), "grep production out")
	t.Setenv("NODE_ENV", "test")
	w.pass(w.room(), w.base(), "grep test out")
	w.write(".npmrc", "omit=dev\n")
	w.pass(w.room(), w.base(), "grep omit out")
}

func TestOnlyApprovedCodeHasTheNetworkInSetup(t *testing.T) {
	everyConfiner(t, "put prepare.sh true", func(w *world) {
		port := w.serve(func(http.ResponseWriter, *http.Request) {})
		w.terms.Setup = []string{"sh prepare.sh; if " + connect(port) + "; then echo online; else echo offline; fi >out"}
		w.terms.Unapproved = true
		w.pass(w.room(), w.base(), "grep offline out")
		w.terms.Unapproved = false
		room, edited := w.room(), w.change("put prepare.sh :")
		w.pass(room, w.base(), "grep online out")
		w.pass(room, edited, "grep offline out")
		edited.Network = true
		w.pass(room, edited, "grep online out")
	})
}

func TestAFailureOfSetupIsNeverCalledAChecks(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put setup.sh 'touch out'")
	w.terms.Setup = []string{"sh setup.sh"}
	room, broken := w.room(), w.change("put setup.sh false")
	if result := w.check(room, broken, "true"); result.Passed || !result.InSetup || result.Obstacle != nil {
		t.Errorf("a change that breaks setup gave %+v", result)
	}
	w.passIn(Must(room.Review(t.Context(), broken)).Policy, "test -e out") // A reviewer makes do with the base's.

	w.terms.Setup = []string{"false"}
	err := w.room().SetUp(t.Context(), broken)
	if failed, ok := errors.AsType[*SetupError](err); !ok || !failed.OnBase {
		t.Errorf("a setup that fails on the base gave %v", err)
	}
}

func TestMissingPrograms(t *testing.T) {
	everyConfiner(t, "put bin/own; put .gitignore ignored", func(w *world) {
		Sh(w, w.repo.Root, "put bin/ignored")
		w.Setenv("PATH", w.repo.Root+"/bin:node_modules/.bin:"+Sh(w, w.home, "echo $PATH"))
		w.terms.Setup = []string{`mkdir -p node_modules/.bin "$GOBIN"; ln -s "$PWD/README" node_modules/.bin/linked; touch "$GOBIN/installed"`}
		room := w.room()
		OK(w, room.SetUp(w.Context(), w.base()))
		missing := room.w.MissingPrograms("cat; own; linked; installed; ignored; absent; /no/such; ./later")
		Equal(w, strings.Join(missing, " "), "ignored absent /no/such")
	})
}
