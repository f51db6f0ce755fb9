package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"belay/internal/problem"
	"belay/internal/proc"
)

// Codex is the program that provides the sandbox.
type Codex struct {
	Path string
	// Binary is the native program behind Path, if Path is a version manager's
	// shim or another wrapper. Use Native.
	Binary string
	Env    []string // NAME=value pairs to add to its environment, as its npm launcher would
}

// FindCodex finds the program that setting names, or else codex on PATH. It
// goes past the npm launcher, which only adds Node's start-up time.
func FindCodex(setting string) (Codex, error) {
	name := "codex"
	if setting != "" {
		name = expandHome(setting)
	}
	path, err := proc.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	switch {
	case err != nil && setting != "":
		return Codex{}, problem.New(problem.Broken, "the codex setting names %q, which is not a program that can run", setting).
			Then("belay config set codex PATH", "npm install -g @openai/codex")
	case err != nil:
		return Codex{}, problem.New(problem.Broken, "Codex is not installed: there is no codex on PATH").
			Then("npm install -g @openai/codex")
	}
	if codex, ok := behindLauncher(path); ok {
		return codex, nil
	}
	return Codex{Path: path, Binary: behindWrapper(path)}, nil
}

// Native is the program to run inside a sandbox, where a wrapper might not work.
func (c Codex) Native() string { return cmp.Or(c.Binary, c.Path) }

// wrappers holds behindWrapper's answer for each path.
var wrappers sync.Map

// behindWrapper asks a script or shim where Codex is installed. It gives "" for
// Codex's own binary, and if there is no answer.
func behindWrapper(path string) string {
	if dir := filepath.Dir(realPath(path)); hasAny(dir, "codex-resources") || hasAny(filepath.Dir(dir), "codex-package.json") {
		return ""
	}
	ask, _ := wrappers.LoadOrStore(path, sync.OnceValue(func() string { return askForBinary(path) }))
	return ask.(func() string)()
}

// askForBinary goes by the directory of bundled programs, which an exec-server names when it is greeted.
func askForBinary(path string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	stdin, requests, err := os.Pipe()
	if err != nil {
		return ""
	}
	defer stdin.Close()
	defer requests.Close()
	replies, stdout := io.Pipe()
	defer replies.Close()
	go func() {
		args := []string{path, "exec-server", "--listen", "stdio", "-c", "analytics.enabled=false"}
		stdout.CloseWithError(proc.Run(ctx, proc.Cmd{Args: args, Dir: "/", Stdin: stdin, Stdout: stdout}))
	}()
	var reply struct {
		Result struct {
			EnvironmentInfo struct{ PrependPathDirs []string }
		}
	}
	_, _ = io.WriteString(requests, `{"id":1,"method":"initialize","params":{"clientName":"belay"}}`+"\n") // A failure gives no reply.
	_ = json.NewDecoder(replies).Decode(&reply)
	for _, dir := range reply.Result.EnvironmentInfo.PrependPathDirs {
		if u, err := url.Parse(dir); err == nil && hasAny(filepath.Dir(u.Path), "bin/codex") {
			return filepath.Join(filepath.Dir(u.Path), "bin", "codex")
		}
	}
	return ""
}

func behindLauncher(path string) (Codex, bool) {
	launcher, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Base(launcher) != "codex.js" {
		return Codex{}, false
	}
	root := filepath.Dir(filepath.Dir(launcher))
	arch := runtime.GOARCH
	if arch == "amd64" {
		arch = "x64"
	}
	platform := "codex-" + runtime.GOOS + "-" + arch
	// A global install nests the platform's package; a local one puts it alongside.
	for _, dir := range []string{filepath.Join(root, "node_modules", "@openai", platform), filepath.Join(root, "..", platform)} {
		if found, _ := fs.Glob(os.DirFS(dir), "vendor/*/bin/codex"); len(found) == 1 {
			return Codex{
				Path: filepath.Join(dir, found[0]),
				Env:  []string{"CODEX_MANAGED_BY_NPM=1", "CODEX_MANAGED_PACKAGE_ROOT=" + root},
			}, true
		}
	}
	return Codex{}, false
}
