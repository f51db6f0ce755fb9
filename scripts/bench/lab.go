package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

type options struct {
	belay, before   string
	tools           string
	cewp, workflows string
	rounds          int
	quick, keep     bool
}

// lab is what every benchmark shares: the programs, a scratch directory and the report.
type lab struct {
	options
	report
	ctx      context.Context
	dir      string
	launcher string // the codex that npm puts on PATH
	native   string // the binary that it starts
	sites    []*site
	made     map[string]*contender
}

func openLab(ctx context.Context, o options) (*lab, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("the benchmarks read /proc, which %s lacks", runtime.GOOS)
	}
	if filepath.Base(o.belay) != belayName {
		return nil, fmt.Errorf("the binary to measure must be named %s", belayName)
	}
	l := &lab{options: o, report: report{out: os.Stdout}, ctx: ctx, launcher: o.tools, made: map[string]*contender{}}
	for _, p := range []struct {
		path   *string
		inside string
	}{
		{&l.belay, ""},
		{&l.launcher, "node_modules/.bin/codex"},
		{&l.cewp, "bin/cewp.js"},
		{&l.workflows, "plugins/codex-workflows/dist/cli.js"},
	} {
		if *p.path == "" {
			continue
		}
		var err error
		if *p.path, err = filepath.Abs(filepath.Join(*p.path, p.inside)); err != nil {
			return nil, err
		}
		if _, err := os.Stat(*p.path); err != nil {
			return nil, fmt.Errorf("a program to measure is missing: %w", err)
		}
	}
	packages := filepath.Join(l.launcher, "../../@openai")
	found, _ := fs.Glob(os.DirFS(packages), "codex-*/vendor/*/bin/codex")
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no native Codex. Run: make codex", packages)
	}
	l.native = filepath.Join(packages, found[0])

	// Codex refuses to keep its helpers in the system's temporary directory.
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, err
	}
	l.dir, err = os.MkdirTemp(cache, "belay-bench-")
	return l, err
}

func (l *lab) close() {
	for _, s := range l.sites {
		s.server.Close()
	}
	if l.keep {
		fmt.Fprintln(os.Stderr, "bench: kept", l.dir)
	} else if err := os.RemoveAll(l.dir); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

func (l *lab) size(full int) int {
	if l.quick {
		return max(2, full/10)
	}
	return full
}

func (l *lab) roundsOr(usual int) int {
	if l.quick {
		usual = 1
	}
	return cmp.Or(max(0, l.rounds), usual)
}

// describe says what the figures were measured on.
func (l *lab) describe() error {
	s, err := l.site("versions", 1, solve)
	if err != nil {
		return err
	}
	var versions []string
	for _, program := range []string{l.belay, l.native, "git", "node"} {
		if err := s.run(program, "--version"); err != nil {
			return err
		}
		versions = append(versions, strings.TrimSpace(s.out.String()))
	}
	l.section("Machine", "%d cores of %s; load average %s at the start. %s; %s; %s; Node %s.",
		runtime.NumCPU(), processorName(), loadAverage(), versions[0], versions[1], versions[2], versions[3])
	if l.quick {
		fmt.Fprintln(l.out, "**A quick run: the sizes are reduced, so these figures say nothing about the targets.**")
	}
	return nil
}
