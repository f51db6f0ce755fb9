package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	"belay/internal/install"
)

func TestAReleaseInstallsAndIsOfferedAsAnUpdate(t *testing.T) {
	r := release{version: "99.0.0", out: t.TempDir(), checkout: t.TempDir()}
	err := os.CopyFS(r.checkout, fstest.MapFS{
		"LICENSE": {}, "README.md": {}, "CHANGELOG.md": {},
		"go.mod":                      {Data: []byte("module belay\n")},
		"internal/install/version.go": {Data: []byte(`package install; var Version = "0.0.0"`)},
		"cmd/belay/main.go": {Data: []byte(`package main; import ("syscall"; "belay/internal/install")
			func main() { syscall.Write(1, []byte("belay " + install.Version)) }`)},
		"runner/go.mod": {Data: []byte("module belay/runner\nrequire belay v0.0.0\nreplace belay => ../\n")},
		"runner/cmd/belay-runner/main.go": {Data: []byte(`package main; import ("syscall"; "belay/internal/install")
			func main() { syscall.Write(1, []byte("belay-runner " + install.Version)) }`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := r.build(t.Context(), []string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	if offered, err := install.Check(t.Context(), r.out); err != nil || offered.Latest != r.version || !offered.Newer {
		t.Errorf("got %v, %v", offered, err)
	}
	home := t.TempDir()
	cmd := exec.Command("sh", "../../install.sh", filepath.Join(r.out, "belay_99.0.0_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"))
	cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.HasPrefix(out, []byte("Installed belay 99.0.0 as "+home+"/.local/bin/belay")) {
		t.Errorf("%v: %s", err, out)
	}
	if out, err := exec.Command(home+"/.local/bin/belay-runner", "version").Output(); string(out) != "belay-runner 99.0.0" {
		t.Errorf("%v: %s", err, out)
	}
}

func TestZip(t *testing.T) {
	data, err := packZip([]file{{"belay.exe", 0o755, []byte("program")}})
	if err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(archive, "belay.exe"); string(got) != "program" {
		t.Errorf("got %q, %v", got, err)
	}
}
