// Package demo sets the stage for belay's main job: a throwaway repository and a scripted model.
package demo

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/git"
	"belay/internal/proposal"
	"belay/internal/sandbox"
	"belay/internal/scripted"
	"belay/internal/scripted/play"
)

//go:embed project
var project embed.FS

//go:embed play.txt
var script string

// Stage is a repository, and an engine on it that no account or network is behind.
type Stage struct {
	Engine    *engine.Engine
	Simulated bool // Codex is absent, so a stand-in acts, with no sandbox

	scratch string
	server  *scripted.Server
}

// Request is the change that the demo makes.
func Request() proposal.Request {
	return proposal.Request{
		Goal: "Give 10% off for ten or more items", Scope: []string{"src"}, Checks: []string{"sh test.sh"},
		Done: []string{"Nine items cost the full price"},
	}
}

// Set prepares the stage, and points this process's environment at it. With
// keep, the repository is made there, and signed for with the user's own key.
func Set(ctx context.Context, keep string) (_ *Stage, err error) {
	user, err := config.Load(config.Repo{})
	if err != nil {
		return nil, err
	}
	dirs, err := config.Dirs()
	if err != nil {
		return nil, err
	}
	// Codex will not keep its helpers in the system's temporary directory.
	if err := os.MkdirAll(dirs.Cache, 0o700); err != nil {
		return nil, err
	}
	s := &Stage{}
	if s.scratch, err = os.MkdirTemp(dirs.Cache, "demo-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Strike())
		}
	}()
	program, absent := sandbox.FindCodex(user.Codex)
	if err := s.isolate(); err != nil {
		return nil, err
	}
	repo := keep
	if keep == "" {
		repo = filepath.Join(s.scratch, "shop")
	}
	files, _ := fs.Sub(project, "project") // the name is valid
	if err := git.Seed(ctx, repo, files, "Price items"); err != nil {
		return nil, err
	}
	p, err := play.Parse(script, s.scratch)
	if err != nil {
		return nil, err
	}
	s.Simulated = absent != nil
	s.Engine, err = engine.OpenWith(ctx, repo, func(o *engine.Options) {
		if keep != "" {
			o.Dirs.Config, o.Settings.SigningKey = dirs.Config, user.SigningKey
		}
		if s.Simulated {
			o.StandIn, o.Settings.Sandbox.Off = play.StandIn{Play: p}, true
		} else {
			o.Settings.Codex, o.Settings.Sandbox.Off = program.Path, user.Sandbox.Off
		}
	})
	if err != nil {
		return nil, err
	}
	if s.Engine.Yes = true; s.Simulated {
		return s, nil
	}
	if s.server, err = scripted.Start(p.Reply); err != nil {
		return nil, err
	}
	return s, s.server.WriteHome(os.Getenv("CODEX_HOME"))
}

// isolate keeps the user's settings, login and proxies away from the demo.
func (s *Stage) isolate() error {
	var errs []error
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"BELAY_", "CODEX_", "OPENAI_", "GIT_"} {
			if strings.HasPrefix(name, prefix) {
				errs = append(errs, os.Unsetenv(name))
			}
		}
	}
	for name, value := range map[string]string{
		"HOME": s.scratch, "CODEX_HOME": filepath.Join(s.scratch, ".codex"), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1",
		"XDG_CONFIG_HOME": filepath.Join(s.scratch, ".config"), "XDG_CACHE_HOME": filepath.Join(s.scratch, ".cache"),
	} {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

// Strike removes all that Set made, except a kept repository.
func (s *Stage) Strike() error {
	var err error
	if s.Engine != nil {
		err = s.Engine.Close()
	}
	if s.server != nil {
		s.server.Close()
	}
	return errors.Join(err, os.RemoveAll(s.scratch))
}
