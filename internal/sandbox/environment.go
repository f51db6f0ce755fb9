package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/redact"
)

// Environment is the value of Codex's shell_environment_policy. A thread also
// needs allow_login_shell = false, since a login shell may replace PATH.
type Environment struct {
	Inherit               string            `json:"inherit" toml:"inherit"`
	IgnoreDefaultExcludes bool              `json:"ignore_default_excludes" toml:"ignore_default_excludes"`
	Exclude               []string          `json:"exclude" toml:"exclude"`
	IncludeOnly           []string          `json:"include_only" toml:"include_only"`
	Set                   map[string]string `json:"set" toml:"set"`
}

// Environment says how a command's environment differs from belay's own.
func (p Policy) Environment() Environment {
	e := Environment{Inherit: "all", IgnoreDefaultExcludes: true, Exclude: []string{}, IncludeOnly: []string{}, Set: p.caches()}
	// Python would leave compiled files beside the source, to land with the change where no rule ignores them.
	e.Set["PYTHONDONTWRITEBYTECODE"] = "1"
	keys := CodexKeys()
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case p.Passes(name):
			delete(e.Set, name)
		case redact.Credential(name, value), slices.Contains(keys, name), strings.HasPrefix(name, "GIT_"), name == "VIRTUAL_ENV":
			e.Exclude = append(e.Exclude, name)
		}
	}
	if p.Temp != "" {
		e.Set["TMPDIR"], e.Set["TMP"], e.Set["TEMP"] = p.Temp, p.Temp, p.Temp
		// pnpm takes its locks here, or else in /tmp whatever TMPDIR says. The user's own is of use only for its sockets.
		if !p.Off && !p.UnixSockets && !p.Passes("XDG_RUNTIME_DIR") {
			e.Set["XDG_RUNTIME_DIR"] = p.Temp
		}
	}
	p.extendPath(e.Set)
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(pair, "=")
		e.Set[name] = value
	}
	return e
}

// extendPath adds the worktree's Python environment and the user's Go toolchains.
// Codex runs the first bubblewrap on this PATH outside the sandbox, skipping only
// what the command itself may write, so a read-only command gets neither.
func (p Policy) extendPath(set map[string]string) {
	if !p.Write {
		return
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	venv := filepath.Join(p.Dir, ".venv")
	if _, err := os.Stat(filepath.Join(venv, "pyvenv.cfg")); err == nil {
		set["VIRTUAL_ENV"] = venv
		dirs = slices.Insert(dirs, 0, filepath.Join(venv, "bin"))
	}
	if p.Cache != "" && len(goToolchains()) > 0 {
		dirs = append(dirs, filepath.Join(p.Cache, toolchainDir))
	}
	if path := strings.Join(dirs, string(os.PathListSeparator)); path != os.Getenv("PATH") {
		set["PATH"] = path
	}
}

// Environ is the whole environment of a command that belay starts itself.
func (p Policy) Environ() []string { return p.Environment().apply() }

func (e Environment) apply() []string {
	environ := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, replaced := e.Set[name]
		return replaced || slices.Contains(e.Exclude, name)
	})
	for _, name := range slices.Sorted(maps.Keys(e.Set)) {
		environ = append(environ, name+"="+e.Set[name])
	}
	return environ
}

// Passes reports whether the user lets a variable through, whatever it looks like.
func (p Policy) Passes(name string) bool {
	return slices.ContainsFunc(p.PassEnv, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	})
}
