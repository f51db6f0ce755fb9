package detect

import (
	"regexp"
	"strings"
)

func cargoInstall(f Files) installation {
	switch {
	case strings.Contains(f.text("Cargo.lock"), "source = "):
		return cachedInstall("cargo fetch --locked", "cargo fetch --locked")
	case !f.Has("Cargo.lock") && strings.Contains(f.text("Cargo.toml"), "dependencies"), !f.Has("Cargo.lock") && len(cargoMembers(f)) > 0:
		// Without a lock file Cargo asks the registry for versions, which may need a login.
		return cachedInstall(firstOf("cargo fetch", "cargo fetch --offline"), "cargo fetch")
	}
	return installation{}
}

// tomlWorkspace is the table in which Cargo and uv list a workspace's members.
type tomlWorkspace struct {
	Members []string `toml:"members"`
	Exclude []string `toml:"exclude"`
}

func (w tomlWorkspace) globs() []string {
	globs := w.Members
	for _, glob := range w.Exclude {
		globs = append(globs, "!"+glob)
	}
	return globs
}

func cargoMembers(f Files) []string {
	return readTOML[struct {
		Workspace tomlWorkspace `toml:"workspace"`
	}](f, "Cargo.toml").Workspace.globs()
}

// tomlPath finds a key named path in any table, as dependencies can be in many.
var tomlPath = regexp.MustCompile(`(?m)^(?:[^#\n]*[\s{,.])?path\s*=\s*["']([^"'\n]+)["']`)

func cargoPaths(f Files) []string { return captured(tomlPath, f.text("Cargo.toml")) }
