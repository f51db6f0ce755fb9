package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// run gives what one of Codex's commands printed.
func (m *Manager) run(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Cmd{
		Args: append([]string{m.codex.Path}, args...), Env: slices.Concat(os.Environ(), m.codex.Env, []string{"CODEX_HOME=" + m.home}),
		Dir: m.home, Stdout: &stdout, Stderr: &stderr, // away from any project's settings and marketplace
	})
	if _, failed := proc.ExitCode(err); failed && ctx.Err() == nil {
		said, _, _ := strings.Cut(stderr.String(), "Stack backtrace:")
		if _, cause, ok := strings.Cut(said, "Error: "); ok {
			said = cause
		}
		return nil, problem.New(problem.Broken, "codex %s failed: %s", strings.Join(args, " "), text.Block(strings.TrimSpace(said)))
	}
	return stdout.Bytes(), err
}

// pluginsOn reports whether Codex loads plugins at all.
func (m *Manager) pluginsOn(ctx context.Context) (bool, error) {
	out, err := m.run(ctx, "features", "list")
	for line := range strings.Lines(string(out)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "plugins" {
			return words[len(words)-1] == "true", nil
		}
	}
	return false, err
}

// listing is Codex's record of an installed plugin.
type listing struct {
	PluginID, Version string
	Enabled           bool
	MarketplaceSource struct{ Source string }
}

// findInstalled finds belay's plugin among those installed, or is nil.
func (m *Manager) findInstalled(ctx context.Context) (*listing, error) {
	out, err := m.run(ctx, "plugin", "list", "--marketplace", name, "--json")
	if err != nil {
		return nil, err
	}
	var list struct{ Installed []listing }
	if err := json.Unmarshal(out, &list); err != nil {
		return nil, problem.New(problem.Broken, "cannot read Codex's list of plugins: %w", err).Then("npm install -g @openai/codex")
	}
	if i := slices.IndexFunc(list.Installed, func(l listing) bool { return l.PluginID == id }); i >= 0 {
		return &list.Installed[i], nil
	}
	return nil, nil
}

// addMarketplace takes the name over from a checkout that was added by hand.
func (m *Manager) addMarketplace(ctx context.Context) error {
	_, err := m.run(ctx, "plugin", "marketplace", "add", m.dir)
	if err != nil && strings.Contains(err.Error(), "from a different source") {
		if err = m.removeMarketplace(ctx); err == nil {
			_, err = m.run(ctx, "plugin", "marketplace", "add", m.dir)
		}
	}
	return err
}

func (m *Manager) removeMarketplace(ctx context.Context) error {
	_, err := m.run(ctx, "plugin", "marketplace", "remove", name)
	if err != nil && strings.Contains(err.Error(), "is not configured") {
		return nil
	}
	return err
}
