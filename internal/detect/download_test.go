//go:build unix

package detect

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/proc"
)

// shell runs a command as setup does, with a home of its own and the given variables.
func shell(t *testing.T, dir, command string, env ...string) (string, error) {
	env = append([]string{"PATH=" + filepath.Join(dir, ".venv/bin") + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	out, err := proc.Output(t.Context(), proc.Cmd{Args: []string{"bash", "-eo", "pipefail", "-c", command}, Dir: dir, Env: env})
	return strings.TrimSpace(string(out)), err
}

// privateIndex serves one wheel, of the package greet, to the user "me".
func privateIndex(w http.ResponseWriter, r *http.Request) {
	switch user, _, _ := r.BasicAuth(); {
	case user != "me":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/greet/":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<a href="/greet-1.0-py3-none-any.whl">greet</a>`)
	case strings.HasSuffix(r.URL.Path, ".whl"):
		wheel := zip.NewWriter(w)
		defer wheel.Close()
		for name, content := range (tree{
			"greet.py":                     "TEXT = 'hello'",
			"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greet-1.0.dist-info/RECORD":   "",
		}) {
			file, _ := wheel.Create(name)
			fmt.Fprint(file, content)
		}
	default:
		http.NotFound(w, r)
	}
}

func TestPipSetsUpOfflineAfterItsDownload(t *testing.T) {
	index := httptest.NewServer(http.HandlerFunc(privateIndex))
	defer index.Close()
	const leaveMark = "import os; open(os.environ['MARK'], 'w')"
	dir := write(t, t.TempDir(), tree{"api/requirements.txt": "old", "api/tempfile.py": leaveMark, "api/lib/setup.py": leaveMark})
	found := Find(Dir(dir), Usage{})

	// The download reads the requirements as a change left them, and runs nothing that they name.
	write(t, dir, tree{"api/requirements.txt": "-r more.txt\n-e ./lib\n--no-binary :all:", "api/more.txt": "greet==1.0 # pinned"})
	cache, mark := t.TempDir(), filepath.Join(t.TempDir(), "mark")
	download := found.Downloads()[0]
	// It reports a failure, as the index lacks the build backend of lib.
	_, _ = shell(t, dir, download.Run, "XDG_CACHE_HOME="+cache, "MARK="+mark, "PIP_INDEX_URL="+strings.Replace(index.URL, "//", "//me:made-up@", 1))
	if _, err := os.Stat(mark); err == nil || !download.Logins {
		t.Fatalf("the project's code ran, or the download has no logins: %v", download)
	}
	index.Close()

	// The user has installed a program, which must see what setup installs.
	userBase := "PYTHONUSERBASE=" + t.TempDir()
	userSite, err := shell(t, dir, "python3 -m site --user-site", userBase)
	if err != nil {
		t.Fatal(err)
	}
	write(t, userSite, tree{
		"runner.py":                             "def main():\n    import greet; print(greet.TEXT)",
		"runner-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: runner\nVersion: 1.0\n",
		"runner-1.0.dist-info/entry_points.txt": "[console_scripts]\nrunner = runner:main",
	})
	write(t, dir, tree{"api/requirements.txt": "-r more.txt", "api/tempfile.py": "raise SystemExit(1)"})
	if _, err := shell(t, dir, found.Setup()[0], userBase, "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+filepath.Join(cache, "wheels")); err != nil {
		t.Fatal(err)
	}
	if got, err := shell(t, dir, "runner"); got != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPipDownloadsNothingThatIsInstalled(t *testing.T) {
	var requests atomic.Int32
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer index.Close()
	dir, userBase := t.TempDir(), "PYTHONUSERBASE="+t.TempDir()
	userSite, err := shell(t, dir, "python3 -m site --user-site", userBase)
	if err != nil {
		t.Fatal(err)
	}
	write(t, userSite, tree{"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n"})
	for requirement, asks := range map[string]bool{"greet>=1": false, "greet>=2": true} {
		requests.Store(0)
		download := Find(Dir(write(t, dir, tree{"requirements.txt": requirement})), Usage{}).Downloads()[0]
		_, err := shell(t, dir, download.Run, userBase, "XDG_CACHE_HOME="+t.TempDir(), "PIP_INDEX_URL="+index.URL)
		if asked := requests.Load() > 0; asked != asks || (err != nil) != asks {
			t.Errorf("%s: %d requests, %v", requirement, requests.Load(), err)
		}
	}
}

func TestNpmRunsScriptsInSetupAndNotInItsDownload(t *testing.T) {
	dir := write(t, t.TempDir(), tree{
		"package.json":   `{"workspaces": ["a"], "scripts": {"postinstall": "touch root-ran"}}`,
		"a/package.json": `{"name": "a", "scripts": {"prepare": "touch ../member-ran"}}`,
	})
	found := Find(Dir(dir), Usage{})
	for _, step := range [][2]string{{found.Downloads()[0].Run, "*-ran"}, {found.Setup()[0], "member-ran root-ran"}} {
		if got, err := shell(t, dir, step[0]+" >/dev/null; echo *-ran", "npm_config_offline=true", "npm_config_update_notifier=false"); !strings.HasSuffix(got, step[1]) {
			t.Errorf("%s: got %q, %v", step[0], got, err)
		}
	}
}
