package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"belay/internal/proc"
	"belay/internal/redact"
)

// goSettings is what `go env -w` saved. Asking go itself would cost a process.
type goSettings map[string]string

func readGoSettings() goSettings {
	dir, _ := os.UserConfigDir()
	return assignments(envOr("GOENV", filepath.Join(dir, "go", "env")))
}

func (g goSettings) get(name, fallback string) string { return envOr(name, cmp.Or(g[name], fallback)) }

func (g goSettings) modules() string {
	gopath, _, _ := strings.Cut(g.get("GOPATH", "~/go"), string(os.PathListSeparator))
	return g.get("GOMODCACHE", filepath.Join(gopath, "pkg", "mod"))
}

// defaultGoProxy asks the user's Go, whose distribution may have its own.
func defaultGoProxy() string {
	cmd := proc.Cmd{Args: []string{"go", "env", "GOPROXY"}, Dir: os.TempDir(), Env: append(os.Environ(), "GOTOOLCHAIN=local")}
	out, _ := proc.Output(context.Background(), cmd) // with no Go, the answer does not matter
	return cmp.Or(strings.TrimSpace(string(out)), "direct")
}

// shareGoModules serves the user's module cache as the first proxy.
func (p Policy) shareGoModules(set map[string]string) {
	user := readGoSettings()
	next := user.get("GOPROXY", "")
	if next == "" && p.Network {
		next = defaultGoProxy()
	}
	switch {
	case !p.Network, redact.Credential("", next) && !p.Passes("GOPROXY"):
		next = "off"
	case next != "off" && user.get("GONOPROXY", user.get("GOPRIVATE", "none")) != "none":
		next = "direct" // no public proxy may learn a private module's name
	}
	downloads := filepath.ToSlash(filepath.Join(user.modules(), "cache", "download"))
	local := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(downloads, "/")}
	set["GOPROXY"] = local.String() + "," + next
	set["GONOPROXY"] = "none" // private modules come from the user's cache too
	// Codex shows an empty .git in each writable directory, which would fail every `go build` in Temp.
	set["GOFLAGS"] = strings.TrimSpace("-modcacherw -buildvcs=false " + user.get("GOFLAGS", ""))
}

const toolchainDir = "go-toolchains"

// goToolchains gives a name in Cache to each toolchain that go downloaded for the
// user. It finds them on PATH; from a proxy it would need the network to verify them.
func goToolchains() map[string]string {
	const prefix, suffix = "golang.org/toolchain@v0.0.1-", "." + runtime.GOOS + "-" + runtime.GOARCH + "/bin/go"
	modules := readGoSettings().modules()
	found, _ := fs.Glob(os.DirFS(modules), prefix+"*"+suffix)
	links := map[string]string{}
	for _, program := range found {
		version := strings.TrimSuffix(strings.TrimPrefix(program, prefix), suffix)
		links[path.Join(toolchainDir, version)] = filepath.Join(modules, program)
	}
	return links
}
