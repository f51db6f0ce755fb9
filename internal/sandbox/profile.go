package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
)

// Access is what commands may do under a path. The longest matching path decides.
type Access string

// The kinds of access.
const (
	Read  Access = "read"
	Write Access = "write"
	Deny  Access = "deny"
)

// Profile is a Codex permission profile: the value of permissions.NAME in its configuration.
type Profile struct {
	Filesystem map[string]Access `json:"filesystem" toml:"filesystem"`
	Network    Network           `json:"network" toml:"network"`

	// Proxy is the value that Codex's features.network_proxy must be given.
	// Without it, the profile leaves the outside network open.
	Proxy bool `json:"-" toml:"-"`
}

// Network is the network part of a Profile.
type Network struct {
	Enabled           bool `json:"enabled" toml:"enabled"`
	AllowLocalBinding bool `json:"allow_local_binding" toml:"allow_local_binding"`
	AllUnixSockets    bool `json:"dangerously_allow_all_unix_sockets" toml:"dangerously_allow_all_unix_sockets"`
}

// Profile translates p for Codex. It names only paths that exist, so call Prepare first.
//
// With the network plainly off, Codex also forbids listening, which breaks most
// test suites. Its proxy with no allowed host gives a private loopback instead.
func (p Policy) Profile() Profile {
	files := map[string]Access{":root": Read}
	if p.Write {
		p.allowWrites(files)
	}
	hidden := p.resolve(slices.Concat(credentialStores(), p.Hide, p.Deny))
	for _, path := range hidden {
		// Nothing can be mounted inside a directory that is already hidden.
		if !slices.ContainsFunc(hidden, func(dir string) bool { return dir != path && within(dir, path) }) {
			files[path] = Deny
		}
	}
	for _, glob := range p.Deny {
		if strings.ContainsAny(glob, "*?") {
			files[p.absolute(glob)] = Deny
		}
	}
	return Profile{
		Filesystem: files,
		Network:    Network{Enabled: true, AllowLocalBinding: true, AllUnixSockets: p.UnixSockets},
		Proxy:      !p.Network,
	}
}

// allowWrites keeps belay's own directory, which holds the clean rooms,
// read-only even where the user has opened a directory above or inside it.
func (p Policy) allowWrites(files map[string]Access) {
	own := p.resolve([]string{OwnDir()})
	for _, dir := range p.resolve(p.Writable) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			continue // Codex can only mount a directory
		}
		if len(own) > 0 && within(own[0], dir) {
			continue
		}
		files[dir] = Write
		if len(own) > 0 && within(dir, own[0]) {
			files[own[0]] = Read
		}
	}
	for _, dir := range p.resolve([]string{p.Dir, p.Cache, p.Temp}) {
		files[dir] = Write
	}
}

// OwnDir is belay's directory in the user's cache, or "" if the user has none.
func OwnDir() string {
	dirs, _ := config.Dirs()
	return dirs.Cache
}

// resolve gives the real locations of those paths that exist.
func (p Policy) resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if target, err := filepath.EvalSymlinks(p.absolute(path)); err == nil && target != os.DevNull {
			found = append(found, target)
		}
	}
	return found
}

func (p Policy) absolute(path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
