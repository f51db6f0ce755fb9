package check

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"belay/internal/detect"
	"belay/internal/proc"
)

// unpack writes the files of an archive in testdata. Its comment is a script
// that does what the user did before they came to belay.
func (s *site) unpack(name string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	if err != nil {
		s.Fatal(err)
	}
	zips := map[string]*zip.Writer{}
	for _, file := range archive.Files {
		path := strings.Replace(file.Name, "~", s.home, 1)
		outer, inner, zipped := strings.Cut(path, "!")
		if !zipped {
			s.write(path, string(file.Data))
			continue
		}
		if zips[outer] == nil {
			out, _ := os.Create(s.write(outer, ""))
			s.Cleanup(func() { out.Close() })
			zips[outer] = zip.NewWriter(out)
		}
		w, _ := zips[outer].Create(inner)
		_, _ = w.Write(file.Data)
	}
	for _, z := range zips {
		if err := z.Close(); err != nil {
			s.Fatal(err)
		}
	}
	if _, err := proc.Output(s.Context(), proc.Cmd{Args: []string{"sh", "-ec", string(archive.Comment)}, Dir: s.policy.Dir}); err != nil {
		s.Fatal(err)
	}
}

// passesWithNoSettings runs the detected setup, and then the detected check.
func (s *site) passesWithNoSettings(output string) {
	files := detect.Dir(s.policy.Dir)
	setup, checks := detect.Setup(files), detect.Checks(files)
	if len(setup) != 1 || len(checks) != 1 {
		s.Fatalf("detected the setup %q and the checks %q", setup, checks)
	}
	s.policy.Network = true
	s.pass(setup[0])
	s.policy.Network = false
	if missing := Missing(checks[0], s.policy.Dir, s.policy.Environ()); missing != nil {
		s.Errorf("missing: %q", missing)
	}
	if got := s.pass(checks[0]); !strings.Contains(got, output) {
		s.Errorf("no test ran:\n%s", got)
	}
}

func TestGoProject(t *testing.T) {
	built, err := proc.Output(t.Context(), proc.Cmd{Args: []string{"go", "env", "GOCACHE"}})
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t)
	// Compiling net/http afresh would take longer than all other tests together.
	cache := strings.TrimSpace(string(built))
	t.Setenv("GOCACHE", cache)
	s.policy.PassEnv = []string{"GOCACHE"}
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOSUMDB", "off")
	s.policy.Writable = []string{cache}
	s.unpack("go.txtar")
	s.passesWithNoSettings("ok  \texample.test/app")

	s.policy.Cache += "-2" // with no setup and no network, as a worker may find it
	s.pass("go list -deps ./...")
}

func TestGoToolchainThatTheUserDownloaded(t *testing.T) {
	s := newSite(t)
	t.Setenv("GOTOOLCHAIN", "auto")
	s.write(filepath.Join(s.home, "go/pkg/mod/golang.org/toolchain@v0.0.1-go1.99.0."+runtime.GOOS+"-"+runtime.GOARCH, "bin/go"), "#!/bin/sh\necho newer\n")
	s.write("go.mod", "module app\n\ngo 1.99.0\n")
	if got := s.pass("go test ./..."); got != "newer\n" {
		t.Errorf("got %q", got)
	}
}

func TestNodeProject(t *testing.T) {
	s := newSite(t)
	registry := httptest.NewServer(http.FileServer(http.Dir(s.home)))
	defer registry.Close()
	t.Setenv("npm_config_registry", registry.URL)
	t.Setenv("npm_config_update_notifier", "false")
	s.unpack("node.txtar")
	if err := os.RemoveAll(filepath.Join(s.home, ".npm")); err != nil {
		t.Fatal(err)
	}
	s.passesWithNoSettings("pass 1")
}

func TestPythonProject(t *testing.T) {
	s := newSite(t)
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
	t.Setenv("PIP_FIND_LINKS", filepath.Join(s.home, "wheels"))
	s.unpack("python.txtar")
	s.passesWithNoSettings("Ran 3 tests")
}
