package codexexec

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/agent/codex"
	"belay/internal/problem"
	"belay/internal/sandbox"
	"belay/internal/text"
)

func codexHome() string {
	dir, _ := filepath.Abs(sandbox.CodexHome())
	return dir
}

// readSettings reads Codex's files, since only the app-server reports what is in them.
func readSettings() (codex.Settings, error) {
	var user codex.Settings
	var switches struct {
		Servers map[string]struct{ Enabled *bool } `toml:"mcp_servers"`
	}
	for _, dir := range []string{codex.SystemDir, codexHome()} {
		if err := readTOML(filepath.Join(dir, "config.toml"), &user, &switches); err != nil {
			return user, err
		}
	}
	for name, server := range user.Servers {
		on := switches.Servers[name].Enabled
		server.Enabled = on == nil || *on
		user.Servers[name] = server
	}
	home, _ := os.UserHomeDir()
	user.Skills = codex.FindSkills(home, codexHome())
	return user, nil
}

// readTOML decodes one of Codex's files into each of values. A missing file is empty.
func readTOML(path string, values ...any) error {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = text.Decode(data)
	}
	for _, value := range values {
		if err == nil {
			err = toml.Unmarshal(data, value)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return problem.New(problem.Broken, "cannot read Codex's settings in %s: %w", path, err).Then("codex doctor")
	}
	return nil
}

// stored reports whether Codex can resume a thread.
func stored(id string) bool {
	if strings.Trim(id, "0123456789abcdef-") != "" || id == "" {
		return false
	}
	found, _ := fs.Glob(os.DirFS(codexHome()), "sessions/*/*/*/rollout-*-"+id+".jsonl*")
	return len(found) > 0
}
