package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/proc"
	"belay/internal/reap"
)

// codexSandbox runs commands under `codex sandbox`, which also works on macOS.
// It cannot mount. So the worktree and HOME stay at their own paths, the
// checkout is denied, and inherited paths into it are rewritten.
type codexSandbox struct {
	codex Codex
	tools toolchains
}

// ownPlaces are the directories of a sandbox that mounts nothing.
func ownPlaces(p Policy) places {
	return places{dir: realPath(p.Dir), home: p.HomeWrites(), cache: p.cacheDir(), temp: p.tempDir()}
}

func (s *codexSandbox) Name() string           { return CodexSandbox }
func (s *codexSandbox) Overlays() bool         { return false }
func (s *codexSandbox) Path(p Policy) string   { return ownPlaces(p).dir }
func (s *codexSandbox) Home(p Policy) string   { return ownPlaces(p).home }
func (s *codexSandbox) Prepare(p Policy) error { return p.prepareScratch(ownPlaces(p), false) }

func (s *codexSandbox) Environ(p Policy) []string { return p.environ(ownPlaces(p)) }

func (s *codexSandbox) Reveals(p Policy, path string) bool {
	return newView(p, s.tools).reveals(p, path)
}

func (s *codexSandbox) Start(ctx context.Context, p Policy, c Command) (wait func() error, err error) {
	if p.Throwaway {
		return nil, errNoOverlays
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Codex has a home of its own here, so that the user's Codex settings cannot loosen the sandbox.
	home := filepath.Join(p.Scratch, "codex")
	envFile := filepath.Join(home, "environment.json")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	settings, err := s.settings(p, s.tools.with(s.codex.Native()).with(c.Args[0]), self, home)
	if err != nil {
		return nil, err
	}
	// Codex adds proxy variables and changes PATH, so the helper replaces the whole environment.
	env, err := json.Marshal(s.Environ(p))
	if err == nil {
		err = errors.Join(os.WriteFile(filepath.Join(home, "config.toml"), settings, 0o600), os.WriteFile(envFile, env, 0o600))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	task := helperTask{EnvFile: envFile, Dir: cmp.Or(c.Dir, s.Path(p)), NeedsProxy: !p.Network}
	cmd := proc.Cmd{
		Dir: home, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr,
		Env: append([]string{"CODEX_HOME=" + home, "HOME=" + home, "PATH=" + os.Getenv("PATH")}, s.codex.Env...),
	}
	var forwarder *portForwarder
	if runtime.GOOS == "linux" { // Elsewhere the sandbox shares the host's loopback.
		if forwarder, err = forwardPorts(p); err != nil {
			return nil, err
		}
	}
	if forwarder != nil {
		task.Ports, cmd.Files = p.Ports, []*os.File{forwarder.childEnd}
	}
	// Codex cannot show a link to a directory that it shows only in part.
	c.Args = append([]string{filepath.Join(realPath(filepath.Dir(c.Args[0])), filepath.Base(c.Args[0]))}, c.Args[1:]...)
	cmd.Args = slices.Concat([]string{s.codex.Native(), "sandbox", "-P", "belay", "-C", home, "--", self, helperFlag, task.encode()}, c.Args)
	return forwarder.during(reap.Start(ctx, cmd))
}

// codexSettings is a config.toml with one permission profile.
type codexSettings struct {
	Features struct {
		// With the network plainly off, Codex also forbids listening, which breaks
		// most test suites. Its proxy with no allowed host gives a loopback instead.
		Proxy bool `toml:"network_proxy"`
	} `toml:"features"`
	Permissions struct {
		Profile struct {
			// Each path has a table of its own, since Codex takes a bare path with brackets for a glob.
			Filesystem map[string]map[string]string `toml:"filesystem"`
			Network    struct {
				Enabled      bool `toml:"enabled"`
				LocalBinding bool `toml:"allow_local_binding"`
				UnixSockets  bool `toml:"dangerously_allow_all_unix_sockets"`
			} `toml:"network"`
		} `toml:"belay"`
	} `toml:"permissions"`
}

func (s *codexSandbox) settings(p Policy, tools toolchains, readable ...string) ([]byte, error) {
	files := map[string]map[string]string{}
	set := func(access string, paths ...string) {
		for _, path := range paths {
			if location, _ := resolve(path); location != "" {
				files[location] = map[string]string{".": access}
			}
		}
	}
	files[":minimal"] = map[string]string{".": "read"}
	at, v := ownPlaces(p), newView(p, tools)
	shown := []string{at.dir}
	for _, g := range v.grants {
		if g.access != hidden {
			set(map[access]string{readOnly: "read", writable: "write"}[g.access], g.path)
			shown = append(shown, g.path)
		}
	}
	var denied []string
	for _, g := range append([]grant{{p.Checkout, hidden}}, v.grants...) {
		// What no grant shows needs no denial, and Codex cannot deny a path inside a denied one.
		if g.access == hidden && g.path != at.dir && withinAny(shown, g.path) && !withinAny(denied, g.path) {
			denied = append(denied, g.path)
		}
	}
	set("deny", denied...)
	for _, l := range v.links {
		if !withinAny(shown, l.path) && v.reveals(p, l.path) {
			files[l.path] = map[string]string{".": "read"}
		}
	}
	set("read", readable...)
	set("write", at.dir, at.home, at.cache, at.temp)
	if at.dir != p.Checkout {
		set("write", filepath.Join(at.dir, ".git")) // Codex protects it unless it is named.
	}
	for _, m := range p.Mounts {
		set("read", m.Source)
		if m.Source != m.Target && !m.Writable {
			set("read", filepath.Dir(m.Target))
		}
	}
	var settings codexSettings
	profile := &settings.Permissions.Profile
	settings.Features.Proxy, profile.Filesystem = !p.Network, files
	profile.Network.Enabled, profile.Network.LocalBinding, profile.Network.UnixSockets = true, true, p.UnixSockets
	return toml.Marshal(settings)
}
