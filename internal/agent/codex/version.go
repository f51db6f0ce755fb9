package codex

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/proc"
)

// MinVersion is the oldest Codex in which belay's tests have shown that commands
// stay in the sandbox. Codex ignores parameters that it does not know, so an
// older one might run them outside without a word.
const MinVersion = "0.177.4"

const updateCodex = "npm install -g @openai/codex"

// CheckVersion refuses a Codex that is too old, or whose version cannot be read.
func CheckVersion(version string) error {
	if semver.Compare("v"+version, "v"+MinVersion) >= 0 {
		return nil
	}
	return unsupported("belay needs Codex %s or later to run agents in its sandbox, and this is version %q", MinVersion, brief(version)).
		Then(updateCodex)
}

// AskVersion runs `codex --version`.
func (o Options) AskVersion(ctx context.Context) (string, error) {
	out, err := proc.Output(ctx, o.Command("--version"))
	if err != nil {
		return "", fmt.Errorf("ask for Codex's version: %w", err)
	}
	_, version, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return version, nil
}

// unsupported is a Codex that no Codex backend should be tried with again.
func unsupported(format string, args ...any) *problem.Error {
	return problem.New(problem.Broken, "%w", &agent.Fault{Kind: agent.Unsupported, Message: fmt.Sprintf(format, args...)})
}
