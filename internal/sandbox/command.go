package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/config"
	"belay/internal/proc"
)

// Confine gives the process that runs args under p. Call p.Prepare first.
//
// Codex gets a home of belay's own, so that neither the user's Codex settings
// nor their trust in a repository's .codex can loosen the sandbox. It runs
// outside the sandbox, so only the command gets a PATH that leads into the worktree.
func (c Codex) Confine(p Policy, args ...string) (proc.Cmd, error) {
	dirs, err := config.Dirs()
	if err != nil {
		return proc.Cmd{}, err
	}
	home := filepath.Join(dirs.Cache, "sandbox")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return proc.Cmd{}, fmt.Errorf("cannot make a directory for the sandbox: %w", err)
	}
	profile, env := p.Profile(), p.Environment()
	var settings strings.Builder
	err = toml.NewEncoder(&settings).SetTablesInline(true).Encode(struct {
		Permissions map[string]Profile `toml:"permissions"`
		Environment Environment        `toml:"shell_environment_policy"`
		Features    map[string]bool    `toml:"features"`
	}{map[string]Profile{"belay": profile}, env, map[string]bool{"network_proxy": profile.Proxy}})
	if err != nil {
		return proc.Cmd{}, err
	}
	command := []string{c.Path, "sandbox", "-P", "belay", "-C", p.Dir}
	for line := range strings.Lines(settings.String()) {
		command = append(command, "-c", strings.TrimSpace(line))
	}
	env.Set = map[string]string{"CODEX_HOME": home}
	return proc.Cmd{
		Args:  slices.Concat(command, []string{"--"}, args),
		Dir:   home,
		Env:   append(env.apply(), c.Env...),
		Guard: true, // the helper that holds the sandbox outlives a killed Codex
	}, nil
}
