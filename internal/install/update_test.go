package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"belay/internal/problem"
)

const archiveName = "belay.tar.gz"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack makes an archive of a program that runs script, and of further empty entries.
func pack(t *testing.T, script string, more ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	script = "#!/bin/sh\n" + script + "\n"
	check(t, w.WriteHeader(&tar.Header{Name: program, Mode: 0o755, Size: int64(len(script))}))
	must(w.Write([]byte(script)))
	for _, header := range more {
		check(t, w.WriteHeader(&header))
	}
	check(t, w.Close())
	check(t, zipped.Close())
	return out.Bytes()
}

// release is what a loopback server offers.
type release struct {
	version string
	listed  []byte           // the archive that the manifest describes
	send    http.HandlerFunc // nil sends that
}

func (r release) serve(t *testing.T) string {
	sum := fmt.Sprintf("%x", sha256.Sum256(r.listed))
	if r.send == nil {
		r.send = sending(r.listed)
	}
	mux := http.NewServeMux()
	mux.Handle("/latest/"+archiveName, r.send)
	mux.Handle("/latest/SHA256SUMS", sending([]byte(sum+"  "+archiveName+"\n")))
	mux.Handle("/latest/"+ManifestName, sending(must(json.Marshal(Manifest{r.version, []Archive{
		{runtime.GOOS + "/" + runtime.GOARCH, archiveName, sum, int64(len(r.listed))},
	}}))))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/latest/"
}

func sending(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

// home is a user's home, with belay 1.0.0 put there by install.sh.
type home string

func newHome(t *testing.T) home {
	h := home(filepath.Join(t.TempDir(), "a home"))
	check(t, os.Mkdir(string(h), 0o700))
	archive := filepath.Join(t.TempDir(), archiveName)
	check(t, os.WriteFile(archive, pack(t, "echo belay 1.0.0"), 0o600))
	check(t, h.install(archive))
	return h
}

func (h home) install(source string) error {
	cmd := exec.Command("sh", "../../install.sh", source)
	cmd.Env = append(os.Environ(), "BELAY_INSTALL_DIR="+string(h)+"/share", "BELAY_BIN_DIR="+string(h)+"/bin")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func (h home) command() string { return string(h) + "/bin/belay" }

func (h home) version() string {
	return strings.Fields(string(must(exec.Command(h.command(), "version").Output())))[1]
}

func (h home) running() Installation { return must(inspect(h.command(), h.version())) }

func (h home) files() (all []string) {
	_ = filepath.WalkDir(filepath.Dir(string(h)), func(path string, _ os.DirEntry, _ error) error {
		if filepath.Base(path) != "update.lock" {
			all = append(all, path)
		}
		return nil
	})
	return all
}

func TestUpdateAndRollback(t *testing.T) {
	h := newHome(t)
	address := release{version: "1.10.0", listed: pack(t, "echo belay 1.10.0")}.serve(t)
	changes := func(got Change, from, to string) {
		t.Helper()
		if got != (Change{from, to}) || h.version() != to {
			t.Fatalf("%v, and the command is %s; want %s to %s", got, h.version(), from, to)
		}
	}
	if _, err := h.running().rollback(); problem.KindOf(err) != problem.Usage {
		t.Errorf("a rollback with no earlier version gave %v", err)
	}
	if got := must(h.running().check(t.Context(), address)); got != (Available{"1.0.0", "1.10.0", true}) || h.version() != "1.0.0" {
		t.Errorf("a check gave %v", got)
	}
	changes(must(h.running().update(t.Context(), address)), "1.0.0", "1.10.0")
	if in := h.running(); !in.Managed || in.Previous != "1.0.0" {
		t.Errorf("got %+v", in)
	}
	older := release{version: "1.9.0", listed: pack(t, "echo belay 1.9.0")}.serve(t)
	changes(must(h.running().update(t.Context(), older)), "1.10.0", "1.10.0")
	changes(must(h.running().rollback()), "1.10.0", "1.0.0")
	changes(must(h.running().rollback()), "1.0.0", "1.10.0")
}

func TestAFailedUpdateLeavesTheOldVersionWorking(t *testing.T) {
	const script = "echo belay 2.0.0"
	h, good := newHome(t), pack(t, script)
	before, altered := fmt.Sprint(h.files()), bytes.Clone(good)
	altered[4]++ // its date, so that it still unpacks
	cut := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(good)))
		_, _ = w.Write(good[:len(good)/2])
	}
	for _, c := range []struct {
		name           string
		listed         []byte
		send           http.HandlerFunc
		kind           problem.Kind
		update, script string // what belay update and install.sh say
	}{
		{"bad checksum", good, sending(altered), problem.Integrity, "checksum", "checksum"},
		{"cut download", good, cut, problem.Broken, "cut short", "cannot download"},
		{"short file", good, sending(good[:40]), problem.Broken, "cut short", "checksum"},
		{"long file", good, sending(bytes.Repeat(good, 2)), problem.Broken, "larger than", "checksum"},
		{"missing file", good, http.NotFound, problem.Broken, "404", "cannot download"},
		{"not an archive", []byte("<html>"), nil, problem.Integrity, "cannot unpack", "not a .tar.gz"},
		{"../", pack(t, script, tar.Header{Name: "../../../escaped"}), nil, problem.Integrity, "outside its folder", "leaves its folder"},
		{"absolute path", pack(t, script, tar.Header{Name: string(h) + "/escaped"}), nil, problem.Integrity, "outside its folder", "leaves its folder"},
		{"link", pack(t, script, tar.Header{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}), nil, problem.Integrity, "not a plain file", ""},
		{"does not run", pack(t, "exit 1"), nil, problem.Broken, "does not run", "does not run"},
		{"other version", pack(t, "echo belay 2.0.1"), nil, problem.Broken, "its program says", ""},
	} {
		address := release{"2.0.0", c.listed, c.send}.serve(t)
		if _, err := h.running().update(t.Context(), address); err == nil || problem.KindOf(err) != c.kind || !strings.Contains(err.Error(), c.update) {
			t.Errorf("%s: the update gave %v", c.name, err)
		}
		if c.script != "" {
			if err := h.install(address + archiveName); err == nil || !strings.Contains(err.Error(), c.script) {
				t.Errorf("%s: install.sh gave %v", c.name, err)
			}
		}
		if after := fmt.Sprint(h.files()); h.version() != "1.0.0" || after != before {
			t.Fatalf("%s: the command is %s, and the files are %s", c.name, h.version(), after)
		}
	}
	check(t, h.install(release{version: "2.0.0", listed: good}.serve(t)+archiveName))
	if in := h.running(); in.Version != "2.0.0" || in.Previous != "1.0.0" {
		t.Errorf("install.sh from the server left %+v", in)
	}
}

func TestUpdatesThatAreRefused(t *testing.T) {
	h := newHome(t)
	refused := func(in Installation, address string, kind problem.Kind, want string) {
		t.Helper()
		if _, err := in.update(t.Context(), address); problem.KindOf(err) != kind || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	address := release{version: "2.0.0", listed: pack(t, "echo belay 2.0.0")}.serve(t)
	refused(must(Info()), address, problem.Usage, "leaves it alone")
	refused(h.running(), "", problem.Usage, "belay config set update_source")
	refused(h.running(), strings.Replace(address, "http", "ftp", 1), problem.Usage, "https")
	refused(h.running(), release{version: "../2"}.serve(t), problem.Broken, "not of the form")
	defer must(h.running().lock())()
	refused(h.running(), address, problem.Paused, "another belay update")
}

func TestOnlyLoopbackMayBeUnencrypted(t *testing.T) {
	for address, safe := range map[string]bool{
		"https://example.invalid/r": true, "http://localhost:1/r": true, "http://[::1]:1": true,
		"http://example.invalid/r": false, "http://localhost@example.invalid": false, "http://127.0.0.1.example.invalid": false,
	} {
		if _, err := parseSource(address); (err == nil) != safe { // only parsed: nothing is fetched
			t.Errorf("%s: %v", address, err)
		}
	}
}
