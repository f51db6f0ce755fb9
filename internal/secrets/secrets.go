// Package secrets finds the credentials that a run must keep out of what it stores and shows.
package secrets

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/git"
	"belay/internal/redact"
)

// Finder looks in one checkout. It is safe for concurrent use.
type Finder struct {
	repo *git.Repo
	// EnvFiles lists the checkout's .env files, relative to it. It searches once.
	EnvFiles func() []string
}

// NewFinder searches for nothing yet.
func NewFinder(repo *git.Repo) *Finder {
	f := &Finder{repo: repo}
	f.EnvFiles = sync.OnceValue(f.findEnvFiles)
	return f
}

// Redactor knows the credentials in the environment, in the files that a run
// from base copies, and in the checkout's .env files.
func (f *Finder) Redactor(base git.Hash, copied []string) *redact.Redactor {
	home, _ := os.UserHomeDir() // With none, there is no home path to redact.
	sources := redact.Sources{Environ: os.Environ(), Home: home}
	var examples []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.EnvFiles(), copied)))) {
		file := filepath.Join(f.repo.Root, name)
		if _, err := os.Stat(file); err != nil {
			continue
		}
		if slices.Contains(copied, name) {
			sources.Copied = append(sources.Copied, file)
		} else {
			sources.Files = append(sources.Files, file)
		}
		if redact.IsEnvFile(name) {
			for _, example := range redact.ExamplesOf(name) {
				examples = append(examples, string(base)+":"+example)
			}
		}
	}
	if base != "" {
		// If git cannot read the examples, their values stay secret, which is the safe side.
		sources.Examples, _ = f.repo.ReadObjects(context.Background(), examples...)
	}
	return sources.Redactor()
}

// findEnvFiles lists the checkout's .env files that are not committed, and the usual ones at its root.
// It looks only at the top of a directory in which nothing is tracked, so node_modules costs little.
func (f *Finder) findEnvFiles() []string {
	found := []string{".env", ".env.local"}
	// Redaction must go on in a repository that git cannot list. A run fails there for its own reasons.
	untracked, _ := f.repo.UntrackedTops(context.Background())
	for _, name := range untracked {
		if !strings.HasSuffix(name, "/") {
			found = append(found, name)
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(f.repo.Root, name)) // no command can read it either
		for _, entry := range entries {
			found = append(found, path.Join(name, entry.Name()))
		}
	}
	return slices.DeleteFunc(found, func(name string) bool { return !redact.IsEnvFile(name) })
}
