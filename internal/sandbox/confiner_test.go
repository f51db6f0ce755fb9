//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"belay/internal/config"
	"belay/internal/fsutil"
	"belay/internal/proc"
	"belay/internal/testenv"
)

// world is a user whose paths have brackets and spaces, with a checkout and a worktree of it.
type world struct {
	*testing.T
	home     string
	confiner Confiner
	policy   Policy
}

// everyConfiner runs the contract on bubblewrap with and without overlay mounts, and on codex sandbox.
func everyConfiner(t *testing.T, before, test func(w *world)) {
	for _, name := range []string{Bubblewrap, "copying", CodexSandbox} {
		t.Run(name, func(t *testing.T) {
			w := &world{T: t, home: filepath.Join(testenv.Home(t), "jo [work]")}
			t.Setenv("HOME", w.home)
			for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "CODEX_HOME", "CARGO_HOME"} {
				t.Setenv(variable, "")
			}
			w.policy = Policy{
				Checkout: w.path("[acme] site"), Dir: w.path(".cache/belay/pool/tree"), Scratch: w.path(".cache/belay/pool/scratch"),
				Hide: []string{w.path("[acme] site/.git/belay")},
			}
			w.write("[acme] site/src/a", "checkout")
			w.write("[acme] site/.git/belay/journal", "SECRET")
			w.write(".cache/belay/pool/tree/src/a", "worktree")
			if name == CodexSandbox {
				w.policy.Confiner = name
			}
			before(w)
			var report Report
			var err error
			w.confiner, report, err = New(t.Context(), Options{
				Settings: w.policy.Sandbox, Codex: Codex{Path: testenv.Codex(t)}, Checkout: w.policy.Checkout, Hide: w.policy.Hide,
			})
			if err != nil || report != (Report{Confiner: strings.Replace(name, "copying", Bubblewrap, 1)}) {
				t.Fatalf("report %+v, %v", report, err)
			}
			if b, ok := w.confiner.(*bubblewrap); ok && !b.overlays {
				t.Fatal("overlay mounts do not work here")
			} else if name == "copying" {
				b.overlays = false
			}
			w.prepare()
			test(w)
		})
	}
}

func (w *world) path(rel string) string { return filepath.Join(w.home, rel) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) prepare() { w.must(w.confiner.Prepare(w.policy)) }

func (w *world) write(rel, content string) {
	w.must(errors.Join(fsutil.WriteFile(w.path(rel), []byte(content)), os.Chmod(w.path(rel), 0o700)))
}

func (w *world) read(rel string) string {
	data, _ := os.ReadFile(w.path(rel))
	return string(data)
}

// sh runs a script, in which $1 is the user's real home.
func (w *world) sh(script string) string {
	w.Helper()
	var out bytes.Buffer
	wait, err := w.confiner.Start(w.Context(), w.policy, Command{Args: []string{"/bin/bash", "-c", script, "sh", w.home}, Stdout: &out, Stderr: &out})
	w.must(err)
	if err := wait(); err != nil {
		fmt.Fprintf(&out, "[%v]", err)
	}
	return strings.TrimSpace(out.String())
}

func (w *world) expect(script, want string) {
	w.Helper()
	if got := w.sh(script); got != want {
		w.Errorf("%s\n got: %s\nwant: %s", script, got, want)
	}
}

func TestCommandsSeeTheWorktreeAndNothingOfTheUsers(t *testing.T) {
	secrets := []string{
		"[acme] site/.env", "[acme] site/.git/config", ".bashrc", ".ssh/id", ".codex/history.jsonl", "other/.env", ".config/belay/signing_key",
		".cache/belay/pool/other", "opened/denied.pem", ".netrc", "tool/.env",
	}
	everyConfiner(t, func(w *world) {
		for _, rel := range secrets {
			w.write(rel, "SECRET")
		}
		w.write("opened/notes", "notes")
		w.write("shared/keep", "")
		w.write("tool/.git/HEAD", "")
		w.write("tool/bin/tool", "#!/bin/sh\necho tool")
		w.write(".npmrc", "registry=https://me:SECRET@registry.test/\n//registry.test/:_authToken=SECRET\n")
		w.must(os.Symlink("[acme] site", w.path("link")))
		w.Setenv("PATH", w.path("tool/bin")+":"+os.Getenv("PATH"))
		w.Setenv("SOURCES", w.path("link/src"))
		w.Setenv("PYTHONPATH", w.path("[acme] site/src"))
		w.Setenv("SERVICE_TOKEN", "SECRET")
		w.Setenv("ALL_PROXY", "socks5://127.0.0.1:1")
		w.policy.Sandbox.Readable, w.policy.Sandbox.Writable = []string{w.path("opened")}, []string{w.path("shared")}
		w.policy.Sandbox.Deny = []string{w.path("opened/*.pem")}
	}, func(w *world) {
		w.expect(`cat src/a "$PYTHONPATH/a" "$SOURCES/a" "$1/opened/notes"; tool`, "worktreeworktreeworktreenotestool")
		w.expect(`cat ~/.npmrc`, "registry=https://registry.test/")
		all := `env; cat /proc/*/environ "$1/.npmrc" "$1/[acme] site/.git/belay/journal" "$1/` + strings.Join(secrets, `" "$1/`) + `"`
		if got := w.sh(all); strings.Contains(got, "SECRET") {
			w.Errorf("a secret was read: %s", got)
		}
		w.expect(`env | grep -i _proxy=; true`, "")
		w.sh(`for f in "[acme] site/src/a" opened/notes escaped shared/made; do echo changed > "$1/$f"; done; echo new > src/b`)
		if w.read("[acme] site/src/a") != "checkout" || w.read("opened/notes") != "notes" || fsutil.Exists(w.path("escaped")) {
			w.Error("a command wrote outside its worktree")
		}
		if w.read("shared/made") != "changed\n" || w.read(".cache/belay/pool/tree/src/b") != "new\n" {
			w.Error("an allowed write was lost")
		}
		if !w.confiner.Reveals(w.policy, w.path("opened/notes")) || w.confiner.Reveals(w.policy, w.path("other/.env")) {
			w.Error("Reveals disagrees with the sandbox")
		}
	})
}

func TestHomeAndTempLastUntilPrepare(t *testing.T) {
	everyConfiner(t, func(*world) {}, func(w *world) {
		w.expect(`echo a > ~/a; echo b > "$TMPDIR/b"; echo c > ~/.cache/c`, "")
		w.expect(`cat ~/a "$TMPDIR/b" "$XDG_CACHE_HOME/c"`, "a\nb\nc")
		w.policy.KeepWrites = true
		w.prepare()
		w.expect(`cat ~/a "$TMPDIR/b" ~/.cache/c 2>/dev/null; true`, "c")
		w.policy.KeepWrites = false
		w.prepare()
		w.expect(`cat ~/.cache/c 2>/dev/null; true`, "")
	})
}

func TestWritesNeverReachALayer(t *testing.T) {
	everyConfiner(t, func(w *world) {
		const pool = ".cache/belay/pool/"
		for rel, content := range map[string]string{"modules/x/i": "x", "modules/y": "y", "home/h": "h", "new/c": "new", "old/c": "old", "old/d": "d"} {
			w.write(pool+rel, content)
		}
		w.policy.Layers = []Layer{{Source: w.path(pool + "modules"), Path: "src/node_modules"}, {Source: w.path(pool + "modules"), Path: "gone/node_modules"}}
		w.policy.HomeLayer, w.policy.Caches = w.path(pool+"home"), []string{w.path(pool + "new"), w.path(pool + "old")}
	}, func(w *world) {
		const read = `cat src/node_modules/{x/i,y} ~/h ~/.cache/{c,d}; ls . src/node_modules | wc -l`
		for range 2 {
			w.expect(read, "xyhnewd6")
			// The time is put back, as a command that hides its edit would do.
			w.expect(`cd src/node_modules; cp -p x/i was; printf X > x/i; touch -r was x/i; rm y; echo H > ~/h; echo C > ~/.cache/c; cat x/i`, "X")
			w.prepare()
		}
	})
}

func TestThrowawayWorktreeIsShared(t *testing.T) {
	everyConfiner(t, func(*world) {}, func(w *world) {
		w.policy.Throwaway = true
		if !w.confiner.Overlays() {
			if _, err := w.confiner.Start(w.Context(), w.policy, Command{Args: []string{"/bin/true"}}); err == nil {
				w.Error("it started without a way to throw writes away")
			}
			return
		}
		w.expect(`echo mine > src/a`, "")
		w.expect(`cat src/a`, "mine")
		if got := w.read(".cache/belay/pool/tree/src/a"); got != "worktree" {
			w.Errorf("the worktree has %q", got)
		}
	})
}

func TestOnlyForwardedPortsAreReached(t *testing.T) {
	serve := func() int {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				fmt.Fprintln(conn, "hello")
				conn.Close()
			}
		}()
		return listener.Addr().(*net.TCPAddr).Port
	}
	forwarded, other := serve(), serve()
	fetch := func(port int) string {
		return "(cat </dev/tcp/127.0.0.1/" + strconv.Itoa(port) + ") 2>/dev/null || echo refused"
	}
	everyConfiner(t, func(w *world) { w.policy.Ports = []int{forwarded} }, func(w *world) {
		w.expect(fetch(forwarded)+";"+fetch(forwarded)+";"+fetch(other), "hello\nhello\nrefused")
		w.policy.Network = true
		w.expect(fetch(other), "hello")
	})
}

func TestNoProcessOutlivesTheSandbox(t *testing.T) {
	everyConfiner(t, func(*world) {}, func(w *world) {
		name := fmt.Sprint(time.Now().UnixNano()%1e6 + 1e6)
		running := func() bool {
			files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, file := range files {
				if line, _ := os.ReadFile(file); string(line) == "sleep\x00"+name+"\x00" {
					return true
				}
			}
			return false
		}
		w.sh("setsid sleep " + name + " >/dev/null 2>&1 & sleep 0.05")
		if running() {
			w.Error("a process outlived its command")
		}
		cause := errors.New("stopped by the test")
		ctx, stop := context.WithCancelCause(w.Context())
		wait, err := w.confiner.Start(ctx, w.policy, Command{Args: []string{"/bin/sh", "-c", "setsid sleep " + name + " & wait"}})
		w.must(err)
		for !running() {
			time.Sleep(5 * time.Millisecond)
		}
		stop(cause)
		if err := wait(); !errors.Is(err, cause) || running() {
			w.Errorf("error %v, still running %v", err, running())
		}
	})
}

func TestToolchainsWorkFromWhereTheyAreInstalled(t *testing.T) {
	everyConfiner(t, func(w *world) {
		script := func(rel, body string) { w.write(rel, "#!/bin/sh\n"+body) }
		link := func(target, rel string) { w.must(fsutil.WriteLink(target, w.path(rel))) }
		beside := `cat "$(dirname "$(readlink -f "$0")")/`
		script(".nvm/versions/node/v1/lib/node_modules/a/cli", beside+`../b/data"`)
		w.write(".nvm/versions/node/v1/lib/node_modules/b/data", "nvm ")
		link("../lib/node_modules/a/cli", ".nvm/versions/node/v1/bin/t-nvm")
		script(".pyenv/shims/t-pyenv", beside+`../versions/3/data"`)
		w.write(".pyenv/versions/3/data", "pyenv ")
		script(".cargo/bin/t-rustup", `cat ~/.rustup/data`)
		w.write(".rustup/data", "rustup ")
		script(".local/bin/mise", `cat ~/.local/share/mise/installs/data ~/.local/state/mise/trusted-configs/data`)
		link(w.path(".local/bin/mise"), ".local/share/mise/shims/t-mise")
		w.write(".local/share/mise/installs/data", "mi")
		w.write(".local/state/mise/trusted-configs/data", "se ")
		script("conda/envs/x/bin/t-conda", beside+`../share/data"`)
		w.write("conda/envs/x/conda-meta/history", "")
		w.write("conda/envs/x/share/data", "conda ")
		script(".local/pipx/venvs/p/bin/t-pipx", beside+`../lib/data"`)
		w.write(".local/pipx/venvs/p/lib/data", "pipx ")
		link(w.path(".local/pipx/venvs/p/bin/t-pipx"), ".local/bin/t-pipx")
		script("clone/bin/t-clone", beside+`../lib/data"`)
		w.write("clone/.git/config", "SECRET")
		w.write("clone/lib/data", "clone ")
		script("go/bin/t-go", "echo go")
		w.write("go/src/other/.env", "SECRET")
		w.write(".local/share/other/data", "SECRET")
		w.write(".cargo/credentials.toml", "SECRET")
		path := os.Getenv("PATH")
		for dir := range strings.FieldsSeq(".nvm/versions/node/v1/bin .pyenv/shims .cargo/bin .local/share/mise/shims conda/envs/x/bin .local/bin clone/bin clone go/bin .") {
			path = w.path(dir) + ":" + path
		}
		w.Setenv("PATH", path)
	}, func(w *world) {
		w.expect("t-nvm; t-pyenv; t-rustup; t-mise; t-conda; t-pipx; t-clone; t-go", "nvm pyenv rustup mise conda pipx clone go")
		w.expect(`cd "$1"; cat clone/.git/config go/src/other/.env .local/share/other/data .cargo/credentials.toml 2>/dev/null; true`, "")
	})
}

func TestLoginsReachOnlyADownload(t *testing.T) {
	everyConfiner(t, func(w *world) {
		w.write(".config/pypoetry/auth.toml", "password")
		w.write("[acme] site/.npmrc", "//registry.test/:_authToken=${COMPANY_TOKEN}")
		w.Setenv("COMPANY_TOKEN", "token")
		w.Setenv("OTHER_TOKEN", "other")
		w.Setenv("PIP_INDEX_URL", "https://me:pw@index.test/simple")
	}, func(w *world) {
		const show = `cat ~/.config/pypoetry/auth.toml 2>/dev/null; echo ",${COMPANY_TOKEN-unset},${OTHER_TOKEN-unset},$PIP_INDEX_URL"`
		w.expect(show, ",,unset,https://index.test/simple")
		w.policy.Logins = true
		w.prepare()
		w.expect(show, "password,token,unset,https://me:pw@index.test/simple")
		if !HasLogins(w.policy.Checkout) {
			w.Error("HasLogins is false")
		}
	})
}

func TestWithoutLogins(t *testing.T) {
	for line, want := range map[string]string{
		"@acme:registry=https://npm.test/\r\n":                "@acme:registry=https://npm.test/\r\n",
		"index-url = https://me:pw@index.test/simple\n":       "index-url = https://index.test/simple\n",
		"//npm.test/:_password=\"c2VjcmV0==\"\n":              "",
		"_auth=c2VjcmV0\n":                                    "",
		"    npmAuthToken: abc\n":                             "",
		"npmAuthIdent: \"me:pw\"\n":                           "",
		"\"//npm.test/:_authToken\" \"abc\"\n":                "",
		"acme = { url = \"https://npm.test\", token = \"x\"}": "",
		"BUNDLE_GEMS__ACME__TEST: \"me:pw\"\n":                "",
	} {
		if got := withoutLogins(line); got != want {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestAppArmorIsNamed(t *testing.T) {
	err := notStarted(&proc.ExitError{Code: 1, Stderr: "bwrap: setting up uid map: Permission denied"}, true)
	if got := err.Error(); !strings.Contains(got, "bwrap-userns-restrict") || strings.Contains(got, "sandbox.off") {
		t.Error(got)
	}
	if program, _ := findBubblewrap(Codex{Path: testenv.Codex(t)}, true); strings.Contains(program, "codex-resources") {
		t.Errorf("AppArmor has no profile for %s", program)
	}
}

func TestProbeRefusesASandboxThatDoesNotConfine(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", testenv.Home(t))
	_, err := probe(t.Context(), unconfined{}, Options{Settings: config.Sandbox{}})
	if err == nil || !strings.Contains(err.Error(), "can write outside its worktree") {
		t.Errorf("error %v", err)
	}
}
