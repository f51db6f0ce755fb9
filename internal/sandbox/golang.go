package sandbox

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"belay/internal/proc"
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

// downloads is the part of the user's module cache that has the layout of a module proxy.
func (g goSettings) downloads() string { return filepath.Join(g.modules(), "cache", "download") }

// defaultGoProxy asks the user's Go, whose distribution may have its own.
var defaultGoProxy = sync.OnceValue(func() string {
	cmd := proc.Cmd{Args: []string{"go", "env", "GOPROXY"}, Dir: os.TempDir(), Env: append(os.Environ(), "GOTOOLCHAIN=local")}
	out, _ := proc.Output(context.Background(), cmd) // With no Go, the answer does not matter.
	return cmp.Or(strings.TrimSpace(string(out)), "direct")
})

// setGoVariables has setup take modules from the user's module cache first, private ones included.
func (p Policy) setGoVariables(env environment) {
	user := readGoSettings()
	env["GOFLAGS"] = strings.TrimSpace("-modcacherw " + user.get("GOFLAGS", ""))
	if p.Passes("GOCACHE") { // Belay cannot expire the test results in a cache of the user's.
		env["GOFLAGS"] = "-count=1 " + env["GOFLAGS"]
	}
	if !p.Setup {
		if !p.Network {
			env["GOPROXY"] = fileURL(filepath.Join(env["GOMODCACHE"], "cache", "download")) + ",off"
		}
		return
	}
	next := "off"
	if p.Network {
		if next = user.get("GOPROXY", ""); next == "" {
			next = defaultGoProxy()
		}
	}
	if next != "off" && user.get("GONOPROXY", user.get("GOPRIVATE", "none")) != "none" {
		next = "direct" // No public proxy may learn a private module's name.
	} else if !p.Logins {
		next = withoutURLLogins(next)
	}
	env["GOPROXY"], env["GONOPROXY"] = fileURL(user.downloads())+","+next, "none"
}

// goToolchains gives the go program of each toolchain that go downloaded for the
// user, by its version. Go finds a toolchain on PATH under that name; from a
// proxy it would need the network to verify it.
func goToolchains() map[string]string {
	const prefix, suffix = "golang.org/toolchain@v0.0.1-", "." + runtime.GOOS + "-" + runtime.GOARCH + "/bin/go"
	modules := readGoSettings().modules()
	found, _ := fs.Glob(os.DirFS(modules), prefix+"*"+suffix)
	programs := map[string]string{}
	for _, program := range found {
		programs[strings.TrimSuffix(strings.TrimPrefix(program, prefix), suffix)] = filepath.Join(modules, program)
	}
	return programs
}
