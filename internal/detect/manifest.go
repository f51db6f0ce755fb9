package detect

import (
	"path"
	"slices"
	"strings"
)

// IsManifest reports whether a file, at any depth, says which dependencies to
// fetch and is pure data. A download may read an agent's version of such a file.
// A file that a tool executes, or that can point it at a program, is not one.
func IsManifest(file string) bool {
	name := path.Base(file)
	switch name {
	case "go.mod", "go.sum", "go.work", "go.work.sum",
		"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb",
		"pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock",
		"Cargo.toml", "Cargo.lock", "Gemfile.lock", "composer.json", "composer.lock":
		return true
	}
	return path.Ext(name) == ".txt" &&
		(strings.Contains(name, "requirements") || strings.Contains(name, "constraints") || path.Base(path.Dir(file)) == "requirements")
}

// IsLockFile reports whether a change to the file, at any depth, calls for setup to run again.
// Manifests count too, since some projects have nothing else.
func IsLockFile(file string) bool {
	// Mix evaluates its lock file, and pnpm's workspace file can name hooks.
	executable := []string{"Gemfile", "setup.py", "setup.cfg", "mix.exs", "mix.lock", "pnpm-workspace.yaml"}
	return IsManifest(file) || slices.Contains(executable, path.Base(file))
}

// IsPackageFile reports whether each member of a workspace has a file of this name.
func IsPackageFile(name string) bool {
	return slices.Contains([]string{"go.mod", "package.json", "pyproject.toml", "Cargo.toml"}, name)
}
