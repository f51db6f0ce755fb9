package cleanroom

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/proc"
	"belay/internal/run"
	"belay/internal/sandbox"
)

// layerKey identifies all that setup depends on besides the repository's files.
func (w *Worktree) layerKey(t Target) string {
	c, p := w.env.confiner, w.policyFor(t)
	p.Ports = nil
	return run.Digest(struct {
		Setup   []string
		Sandbox config.Sandbox
		Places  []string
		Outside string
	}{w.env.terms.Setup, p.Sandbox, []string{c.Name(), c.Path(p), c.Home(p)}, w.env.outsideInputs()})[:16]
}

// describeOutsideInputs lists the copied files, the local dependencies and the
// toolchains, each with its size and time, and the package managers' settings.
func (e *Env) describeOutsideInputs() string {
	var b strings.Builder
	describe := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(&b, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, name := range e.terms.Copy {
		describe(filepath.Join(e.host.repo.Root, name))
	}
	for _, dir := range e.terms.Dependencies {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "target" || detect.IsDependency(entry.Name())) {
				return fs.SkipDir
			}
			describe(path)
			return nil
		})
	}
	// What is compiled for one of these may not work with another.
	for _, name := range []string{"node", "python3", "ruby", "php", "elixir", "bun"} {
		path, _ := proc.LookPath(name) // Nobody has them all.
		if location, err := filepath.EvalSymlinks(path); err == nil {
			describe(location)
		}
	}
	// Pip installs only what the active environment lacks.
	for _, prefix := range []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")} {
		if prefix != "" {
			packages, _ := fs.Glob(os.DirFS(prefix), "lib/python*/site-packages/*-info") // The pattern is valid.
			fmt.Fprintln(&b, prefix, packages)
		}
	}
	fmt.Fprintln(&b, sandbox.InstallSettings())
	return b.String()
}
