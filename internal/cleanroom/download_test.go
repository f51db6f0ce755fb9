package cleanroom

import (
	"strings"
	"testing"

	"belay/internal/detect"
	"belay/internal/sandbox"
)

func TestWhichDownloadsRun(t *testing.T) {
	all := []detect.Download{{Run: "build"}, {Run: "wheels", Logins: true}, {Run: "cached", Logins: true, Cached: true}}
	for name, c := range map[string]struct {
		downloadCase
		want string
	}{
		"the base":                {downloadCase{onBase: true, approved: true, setupOnline: true, sameManifests: true}, ""},
		"the base, with logins":   {downloadCase{onBase: true, approved: true, setupOnline: true, sameManifests: true, logins: true}, "wheels cached build"},
		"before approval":         {downloadCase{onBase: true, sameManifests: true}, "wheels cached"},
		"changed code":            {downloadCase{approved: true, sameManifests: true}, "wheels build"},
		"a changed manifest":      {downloadCase{approved: true}, "wheels cached"},
		"a step with the network": {downloadCase{approved: true, setupOnline: true}, ""},
	} {
		var got []string
		for _, d := range c.needed(all) {
			got = append(got, d.Run)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADownloadSeesAChangesManifestsButNeitherItsCodeNorLogins(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "put package.json old; put code old")
	w.write(".netrc", "login")
	w.terms.Downloads = []detect.Download{{Run: "cat package.json code ~/.netrc >seen || true", Logins: true}}
	w.terms.Setup = []string{"test ! -e ~/.netrc; cat code >built"}
	w.terms.Manifests = []string{"package.json"}
	room := w.room()
	w.pass(room, w.base(), `test "$(cat seen)" = oldoldlogin`)
	w.pass(room, w.change("put package.json new; put code new"), `test "$(cat seen built)" = newoldnew`)
}

func TestALoginThatADownloadRecordsIsRemoved(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, "")
	t.Setenv("npm_config_registry", "https://me:made-up@example.test/")
	w.terms.Downloads = []detect.Download{{Run: `echo "$npm_config_registry" | grep made-up >~/.cache/log; touch ~/.cache/package`, Logins: true}}
	w.terms.Setup = []string{"test -e ~/.cache/package; test ! -e ~/.cache/log"}
	w.pass(w.room(), w.base(), `test "$npm_config_registry" = https://example.test/`)
}

// Poetry keeps its logins in a file of their own, and uv installs a Python for the .venv to link to.
func TestSetupUsesWhatADownloadInstalledWithALoginFile(t *testing.T) {
	everyConfiner(t, "", func(w *world) {
		w.write(".config/pypoetry/auth.toml", "login")
		const noLogin, python = "test ! -e ~/.config/pypoetry/auth.toml; ", `"$UV_PYTHON_INSTALL_DIR/python"`
		w.terms.Downloads = []detect.Download{
			{Run: `grep login ~/.config/pypoetry/auth.toml; mkdir -p "$UV_PYTHON_INSTALL_DIR"; echo pinned >` + python, Logins: true},
		}
		w.terms.Setup = []string{noLogin + "mkdir .venv; ln -s " + python + " .venv"}
		w.pass(w.room(), w.change("put src/a"), noLogin+"grep pinned .venv/python")
	})
}
