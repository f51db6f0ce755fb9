// Package detect proposes setup commands and checks from the files at a repository's root.
package detect

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/text"
)

// Files is a tree of files, by slash-separated path: a directory or a commit.
type Files struct {
	Has  func(path string) bool
	Read func(path string) ([]byte, error)
}

// Dir is the files under dir.
func Dir(dir string) Files {
	return Files{
		Has: func(path string) bool {
			_, err := os.Stat(filepath.Join(dir, path))
			return err == nil
		},
		Read: func(path string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, path)) },
	}
}

// text is a file's content, or "" if it is missing or unreadable.
func (f Files) text(path string) string {
	if !f.Has(path) {
		return ""
	}
	data, _ := f.Read(path)
	data, _ = text.Decode(data)
	return string(data)
}

func (f Files) hasAny(paths ...string) bool { return slices.ContainsFunc(paths, f.Has) }

// ecosystem gives its command for a project, or "".
type ecosystem struct{ setup, check func(Files) string }

func ecosystems() []ecosystem {
	return []ecosystem{
		{goSetup, goCheck},
		{nodeSetup, nodeCheck},
		{pythonSetup, pythonCheck},
		{cargoSetup, given("Cargo.toml", "cargo test")},
		{given("Gemfile", "bundle install"), rubyCheck},
		{given("composer.lock", "composer install --no-interaction"), phpCheck},
		{given("mix.lock", "mix deps.get"), given("mix.exs", "mix test")},
	}
}

func given(file, command string) func(Files) string {
	return func(f Files) string {
		if f.Has(file) {
			return command
		}
		return ""
	}
}

// Setup lists the commands that install a project's dependencies in a new worktree.
func Setup(f Files) []string {
	var commands []string
	for _, e := range ecosystems() {
		if command := e.setup(f); command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

// Checks lists the commands that seem to run a project's tests.
func Checks(f Files) []string {
	var commands []string
	for _, e := range ecosystems() {
		if command := e.check(f); command != "" {
			commands = append(commands, command)
		}
	}
	if commands == nil {
		return makeChecks(f)
	}
	return commands
}

// IsLockFile reports whether a change to the file, at any depth, calls for setup to run again.
// Manifests count too, since some projects have nothing else.
func IsLockFile(file string) bool {
	name := path.Base(file)
	switch name {
	case "go.mod", "go.sum", "go.work", "go.work.sum",
		"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb",
		"pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock",
		"Cargo.toml", "Cargo.lock", "Gemfile", "Gemfile.lock", "composer.lock", "mix.lock":
		return true
	}
	return path.Ext(name) == ".txt" && (strings.Contains(name, "requirements") || path.Base(path.Dir(file)) == "requirements")
}
