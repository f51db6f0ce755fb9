package cleanroom

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/detect"
	. "belay/internal/git/gittest"
	"belay/internal/sandbox"
)

// The real npm installs from a registry that needs a login, and then again offline for a change.
// With no lock file, it needs the registry's lists of versions as well as its packages.
func TestAPrivateRegistry(t *testing.T) {
	const secret = "made-up-7f3a9c1e5b"
	const findSecret = `{ env; cat ~/.npmrc; } | grep made-up-7f || echo clean`
	for name, npmrc := range map[string]string{
		"a token":          "registry=http://HOST/\n//HOST/:_authToken=" + secret,
		"a variable":       "registry=http://HOST/\n//HOST/:_authToken=${ACME_TOKEN}",
		"a login in a URL": "registry=http://me:" + secret + "@HOST/",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sandbox.Bubblewrap, `put .gitignore node_modules; put prepare.sh true
				put package.json '{"dependencies": {"greet": "1.0.0"}, "scripts": {"prepare": "sh prepare.sh"}}'`)
			w.write("package/package.json", `{"name": "greet", "version": "1.0.0", "scripts": {"postinstall": "(`+findSecret+`) >saw"}}`)
			Sh(t, w.home, "tar -czf greet.tgz package")
			host := "127.0.0.1:" + w.serve(func(reply http.ResponseWriter, r *http.Request) {
				_, password, _ := r.BasicAuth()
				reply.Header().Set("Cache-Control", "max-age=300")
				switch {
				case password != secret && r.Header.Get("Authorization") != "Bearer "+secret:
					reply.WriteHeader(http.StatusUnauthorized)
				case strings.HasSuffix(r.URL.Path, ".tgz"):
					_, _ = reply.Write(Must(os.ReadFile(filepath.Join(w.home, "greet.tgz"))))
				default:
					fmt.Fprintf(reply, `{"name": "greet", "versions": {"1.0.0": {"name": "greet", "version": "1.0.0", "hasInstallScript": true,
						"dist": {"tarball": "http://%s/greet/-/greet-1.0.0.tgz"}}}}`, r.Host)
				}
			})
			w.write(".npmrc", strings.ReplaceAll(npmrc, "HOST", host)+"\n")
			t.Setenv("ACME_TOKEN", secret)
			projects := detect.Find(detect.Dir(w.repo.Root), detect.Usage{})
			w.terms.Setup, w.terms.Downloads = projects.Setup(), projects.Downloads()

			w.pass(w.room(), w.change("put prepare.sh 'touch prepared'"), "test -e prepared; grep clean node_modules/greet/saw; ("+findSecret+") | grep clean")
			Equal(t, Sh(t, sandbox.OwnDir(), "grep -rlF "+secret+" . || true"), "")
		})
	}
}

// The lock file names a server that only a download could reach, since setup on a change has no network.
func TestADownloadReadsAnAgentsLockFileOnlyIfItIsListed(t *testing.T) {
	w := newWorld(t, sandbox.Bubblewrap, `put yarn.lock none`)
	var reached atomic.Int32
	port := w.serve(func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	w.terms.Setup = []string{"cat yarn.lock"}
	w.terms.Downloads = []detect.Download{{Logins: true, Run: `if grep http yarn.lock; then node -e 'fetch(process.argv[1])' "$(cat yarn.lock)"; fi`}}
	for want, listed := range [][]string{nil, {"yarn.lock"}} {
		w.terms.Manifests = listed
		w.pass(w.room(), w.change(fmt.Sprintf("put yarn.lock http://127.0.0.1:%s/%d", port, want)), "grep http yarn.lock")
		Equal(t, int(reached.Load()), want)
	}
}
