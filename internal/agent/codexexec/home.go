package codexexec

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/agent/codex"
	"belay/internal/problem"
	"belay/internal/text"
)

const (
	systemDir  = "/etc/codex"
	skillDepth = 6 // of directories, as far as Codex looks
)

func codexHome() string {
	home, _ := os.UserHomeDir()
	dir, _ := filepath.Abs(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")))
	return dir
}

// readSettings reads Codex's files, since only the app-server reports what is in them.
func readSettings() (codex.Settings, error) {
	var user codex.Settings
	var switches struct {
		Servers map[string]struct{ Enabled *bool } `toml:"mcp_servers"`
	}
	for _, dir := range []string{systemDir, codexHome()} {
		path := filepath.Join(dir, "config.toml")
		data, err := os.ReadFile(path)
		if err == nil {
			data, err = text.Decode(data)
		}
		if err == nil {
			err = cmp.Or(toml.Unmarshal(data, &user), toml.Unmarshal(data, &switches))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return user, problem.New(problem.Broken, "cannot read Codex's settings in %s: %w", path, err).Then("codex doctor")
		}
	}
	for name, server := range user.Servers {
		on := switches.Servers[name].Enabled
		server.Enabled = on == nil || *on
		user.Servers[name] = server
	}
	return user, nil
}

// stored reports whether Codex can resume a thread.
func stored(id string) bool {
	if strings.Trim(id, "0123456789abcdef-") != "" || id == "" {
		return false
	}
	found, _ := fs.Glob(os.DirFS(codexHome()), "sessions/*/*/*/rollout-*-"+id+".jsonl*")
	return len(found) > 0
}

// userSkills lists the skills from outside the worktree, relative to dir. A
// prompt on exec's stdin calls up any skill that it names, unless that is off.
func userSkills(dir string) ([]string, error) {
	home, _ := os.UserHomeDir()
	var skills []string
	for _, root := range []string{filepath.Join(home, ".agents"), codexHome(), systemDir} {
		for depth := range skillDepth + 1 {
			found, _ := fs.Glob(os.DirFS(root), "skills/"+strings.Repeat("*/", depth)+"SKILL.md")
			for _, name := range found {
				path, err := filepath.Rel(dir, filepath.Join(root, name))
				if err != nil {
					return nil, err
				}
				skills = append(skills, path)
			}
		}
	}
	return skills, nil
}
