// Package plugin installs belay's Codex plugin, through Codex's own commands.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/sandbox"
)

const (
	name = "belay" // of both the plugin and its marketplace
	id   = name + "@" + name
)

// State is where the plugin stands in the user's Codex.
type State string

// The states of the plugin.
const (
	Current  State = "installed"
	Absent   State = "not-installed"
	Outdated State = "outdated" // installing again would change it
	Disabled State = "disabled"
	Off      State = "plugins-off" // Codex loads no plugin
)

// Status describes the plugin.
type Status struct {
	State       State    `json:"state"`
	Version     string   `json:"version,omitempty"`
	Marketplace string   `json:"marketplace,omitempty"`
	Prewalk     bool     `json:"prewalk"` // a bare $prewalk reaches belay
	Notices     []string `json:"notices,omitempty"`
	Next        []string `json:"next"`
}

// Manager looks after the plugin in one Codex home.
type Manager struct {
	codex sandbox.Codex
	home  string // Codex's
	dir   string // the marketplace; Codex needs it for as long as it is registered
	link  string // the user's own skill named prewalk
	files files
}

// Open finds the user's Codex. It writes nothing.
func Open(settings config.Settings) (*Manager, error) {
	codex, err := sandbox.FindCodex(settings.Codex)
	if err != nil {
		return nil, err
	}
	self, selfErr := install.Info()
	user, userErr := os.UserHomeDir()
	home, homeErr := filepath.Abs(sandbox.CodexHome())
	if err := errors.Join(selfErr, userErr, homeErr); err != nil {
		return nil, fmt.Errorf("cannot tell where the plugin belongs: %w", err)
	}
	m := &Manager{codex: codex, home: home, dir: filepath.Join(home, "belay-marketplace"), link: filepath.Join(user, ".agents", prewalk)}
	m.files, err = render(self.Executable, append(sandbox.CodexKeys(), settings.Sandbox.PassEnv...))
	return m, err
}

// Install adds the plugin, or brings it up to date.
func (m *Manager) Install(ctx context.Context) (Status, error) {
	if err := os.MkdirAll(m.home, 0o700); err != nil {
		return Status{}, fmt.Errorf("cannot create Codex's home: %w", err)
	}
	if on, err := m.pluginsOn(ctx); err != nil {
		return Status{}, err
	} else if !on {
		return Status{}, problem.New(problem.Broken, "plugins are turned off in Codex; turn them on, or add belay's tools alone").
			Then("codex features enable plugins", "codex mcp add belay -- belay mcp")
	}
	if err := m.files.write(m.dir); err != nil {
		return Status{}, problem.New(problem.Broken, "cannot write the plugin: %w", err)
	}
	if err := m.addMarketplace(ctx); err != nil {
		return Status{}, err
	}
	if _, err := m.run(ctx, "plugin", "add", id); err != nil {
		return Status{}, err
	}
	linkErr := m.addLink()
	s, err := m.describe(ctx)
	if linkErr != nil {
		s.Notices = append(s.Notices, "$prewalk could not be linked ("+linkErr.Error()+"); type $belay:prewalk.")
	}
	return s, err
}

// Uninstall removes the plugin, and all that Install made. Runs are untouched.
func (m *Manager) Uninstall(ctx context.Context) (Status, error) {
	return Status{State: Absent, Next: []string{}}, m.remove(ctx)
}

func (m *Manager) remove(ctx context.Context) error {
	if m.codexHomeMissing() {
		return nil
	}
	if _, err := m.run(ctx, "plugin", "remove", id); err != nil {
		return err
	}
	if err := m.removeMarketplace(ctx); err != nil {
		return err
	}
	if m.ownsLink() {
		if err := os.Remove(m.link); err != nil {
			return err
		}
	}
	return os.RemoveAll(m.dir)
}

// Status asks Codex about the plugin.
func (m *Manager) Status(ctx context.Context) (Status, error) {
	if m.codexHomeMissing() {
		return Status{State: Absent, Next: reinstall()}, nil
	}
	if on, err := m.pluginsOn(ctx); err != nil || !on {
		return Status{State: Off, Next: []string{"codex features enable plugins"}}, err
	}
	return m.describe(ctx)
}

func reinstall() []string { return []string{"belay plugin install"} }

func (m *Manager) describe(ctx context.Context) (Status, error) {
	found, err := m.findInstalled(ctx)
	if p, ok := errors.AsType[*problem.Error](err); ok && len(p.Next) == 0 {
		p.Next = reinstall() // Codex refuses to list a marketplace whose files are gone
	}
	s := Status{State: Absent, Next: reinstall()}
	if found == nil {
		return s, err
	}
	s.Version, s.Marketplace, s.Prewalk = found.Version, found.MarketplaceSource.Source, m.ownsLink()
	switch {
	case !found.Enabled:
		s.State = Disabled
	case found.Version != install.Version || !m.files.areIn(m.dir):
		s.State = Outdated
	default:
		s.State, s.Next = Current, []string{}
	}
	if _, err := os.Stat(m.link); err == nil && !s.Prewalk {
		s.Notices = append(s.Notices, m.link+" is another skill, which keeps the name $prewalk; type $belay:prewalk for belay's.")
	}
	return s, nil
}

// codexHomeMissing reports that Codex has never run.
func (m *Manager) codexHomeMissing() bool {
	_, err := os.Stat(m.home)
	return errors.Is(err, fs.ErrNotExist)
}

func (m *Manager) ownsLink() bool {
	target, err := os.Readlink(m.link)
	return err == nil && target == filepath.Join(m.dir, prewalk)
}

// addLink links the prewalk skill into the user's own skills, unless something has that name already.
func (m *Manager) addLink() error {
	if err := os.MkdirAll(filepath.Dir(m.link), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(filepath.Join(m.dir, prewalk), m.link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
