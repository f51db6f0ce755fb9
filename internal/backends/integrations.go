package backends

import (
	"cmp"
	"context"
	"os"
	"slices"

	"belay/internal/agent/codex"
	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/suggest"
	"belay/internal/text"
)

// Integrations lists Codex's MCP servers, or the named ones. With start it
// starts them, to learn their state and tools. It makes no model call.
func (r *Registry) Integrations(ctx context.Context, start bool, names ...string) ([]codex.Integration, error) {
	b := r.entry(ctx, "app-server")
	server, ok := b.backend.(*codex.Server)
	if !ok {
		_, err := b.describe()
		return nil, cmp.Or[error](err, problem.New(problem.Usage, "only Codex has integrations"))
	}
	all, err := server.Integrations(ctx, start)
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // With none, there is no home path to redact.
	redactor := redact.New(os.Environ(), home)
	chosen, known := []codex.Integration{}, []string{}
	for _, i := range all {
		i.Error, known = redactor.String(i.Error), append(known, i.Name)
		if len(names) == 0 || slices.Contains(names, i.Name) {
			chosen = append(chosen, i)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, problem.New(problem.Usage, "Codex has no MCP server %q%s", name, suggest.Hint(name, known)).Then("belay integrations status")
		}
	}
	return chosen, nil
}

// Unready fails if a started integration is of no use to a step. A disabled one counts only if it was asked for by name.
func Unready(started []codex.Integration, named bool) error {
	var names, next []string
	for _, i := range started {
		switch {
		case i.State == codex.NeedsLogin:
			next = append(next, "codex mcp login "+text.ShellWord(i.Name))
		case i.State == codex.Failed, i.State == codex.Disabled && named:
			next = append(next, "codex mcp get "+text.ShellWord(i.Name))
		default:
			continue
		}
		names = append(names, i.Name)
	}
	if len(names) == 0 {
		return nil
	}
	return problem.New(problem.Broken, "not ready: %s. That holds only a step that lists one under integrations", text.List(names, 5)).Then(next...)
}
