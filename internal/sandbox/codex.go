package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"belay/internal/problem"
	"belay/internal/proc"
)

// Codex is the program that provides the sandbox.
type Codex struct {
	Path string
	Env  []string // NAME=value pairs to add to its environment, as its npm launcher would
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
	return Codex{Path: path}, nil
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
