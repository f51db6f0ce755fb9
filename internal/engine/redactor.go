package engine

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/prompt"
	"belay/internal/redact"
	"belay/internal/run"
)

// newRedactor knows the credentials in the environment, in the files that a run
// copies, and in the checkout's .env files.
func (e *Engine) newRedactor(c run.Contract) *redact.Redactor {
	sources := redact.Sources{Environ: os.Environ(), Home: home()}
	var examples []string
	for _, name := range union(e.envFiles(), c.Copy) {
		file := filepath.Join(e.Repo.Root, name)
		if _, err := os.Stat(file); err != nil {
			continue
		}
		if slices.Contains(c.Copy, name) {
			sources.Copied = append(sources.Copied, file)
		} else {
			sources.Files = append(sources.Files, file)
		}
		if redact.IsEnvFile(name) {
			for _, example := range redact.ExamplesOf(name) {
				examples = append(examples, c.Base+":"+example)
			}
		}
	}
	if c.Base != "" {
		// If git cannot read the examples, their values stay secret, which is the safe side.
		sources.Examples, _ = e.Repo.ReadObjects(context.Background(), examples...)
	}
	return sources.Redactor()
}

// findEnvFiles lists the checkout's .env files that are not committed, and the usual ones at its root.
// It looks only at the top of a directory in which nothing is tracked, so node_modules costs little.
func (e *Engine) findEnvFiles() []string {
	found := []string{".env", ".env.local"}
	// Redaction must go on in a repository that git cannot list. A run fails there for its own reasons.
	untracked, _ := e.Repo.UntrackedTops(context.Background())
	for _, name := range untracked {
		if !strings.HasSuffix(name, "/") {
			found = append(found, name)
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(e.Repo.Root, name)) // no command can read it either
		for _, entry := range entries {
			found = append(found, path.Join(name, entry.Name()))
		}
	}
	return slices.DeleteFunc(found, func(name string) bool { return !redact.IsEnvFile(name) })
}

// redactPrompt keeps credentials out of the prompts that quote a change or its
// checks: a reviewer's, and a worker's after its first attempt.
func (d *driver) redactPrompt(j job, request string) string {
	if j.role != run.Reviewer && (j.role != run.Worker || j.attempt <= 1) {
		return request
	}
	if redacted := d.redactor.Prompt(request); redacted != request {
		return prompt.Redacted(redacted)
	}
	return request
}
