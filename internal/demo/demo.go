// Package demo makes a throwaway repository, and an engine on it whose model is scripted.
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

// Demo is a repository, and an engine on it that needs no account or network.
type Demo struct {
	Engine    *engine.Engine
	Simulated bool // Codex is absent, so a stand-in acts, with no sandbox

	scratch string
	server  *scripted.Server
}

// Answer is the reply to the worker's question.
const Answer = "Ten or more items"

// Request is the change that the demo makes.
func Request() proposal.Request {
	return proposal.Request{Goal: "Give 10% off bulk orders", Scope: []string{"src", "tests"}, Checks: []string{"sh test.sh"}}
}

// Open prepares the demo, and points this process's environment at it. With
// keep, the repository is made there, and signed for with the user's own key.
func Open(ctx context.Context, keep string) (_ *Demo, err error) {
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
	d := &Demo{}
	if d.scratch, err = os.MkdirTemp(dirs.Cache, "demo-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Close())
		}
	}()
	program, absent := sandbox.FindCodex(user.Codex)
	if err := d.isolate(); err != nil {
		return nil, err
	}
	repo := keep
	if keep == "" {
		repo = filepath.Join(d.scratch, "shop")
	}
	files, _ := fs.Sub(project, "project") // the name is valid
	if err := git.Seed(ctx, repo, files, "Price items"); err != nil {
		return nil, err
	}
	p, err := play.Parse(script, d.scratch)
	if err != nil {
		return nil, err
	}
	d.Simulated = absent != nil
	d.Engine, err = engine.OpenWith(ctx, repo, func(o *engine.Options) {
		if keep != "" {
			o.Dirs.Config, o.Settings.SigningKey = dirs.Config, user.SigningKey
		}
		if d.Simulated {
			o.StandIn, o.Settings.Sandbox.Off = play.StandIn{Play: p}, true
		} else {
			o.Settings.Codex, o.Settings.Sandbox.Off = program.Path, user.Sandbox.Off
		}
	})
	if err != nil {
		return nil, err
	}
	d.Engine.Yes = true
	if d.Simulated {
		return d, nil
	}
	if d.server, err = scripted.Start(p.Reply); err != nil {
		return nil, err
	}
	return d, d.server.WriteHome(os.Getenv("CODEX_HOME"))
}

// isolate keeps the user's settings, login and proxies away from the demo.
func (d *Demo) isolate() error {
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
		"HOME": d.scratch, "CODEX_HOME": filepath.Join(d.scratch, ".codex"), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1",
		"XDG_CONFIG_HOME": filepath.Join(d.scratch, ".config"), "XDG_CACHE_HOME": filepath.Join(d.scratch, ".cache"),
	} {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

// Close removes all that Open made, except a kept repository.
func (d *Demo) Close() error {
	var err error
	if d.Engine != nil {
		err = d.Engine.Close()
	}
	if d.server != nil {
		d.server.Close()
	}
	return errors.Join(err, os.RemoveAll(d.scratch))
}
