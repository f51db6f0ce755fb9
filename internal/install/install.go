// Package install updates and rolls back a belay that install.sh laid out:
//
//	versions/<version>-<digest>/belay, with belay-runner beside it
//	current   link to the version in use
//	previous  link to the one before
package install

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"belay/internal/problem"
)

// Version is this build's version. A release sets it with -ldflags -X.
var Version = "0.1.0"

const (
	program       = "belay"
	runnerProgram = "belay-runner"
	versions      = "versions"
	current       = "current"
	previous      = "previous"
)

// Installation is where and how a belay is installed.
type Installation struct {
	Version    string `json:"version"`
	Platform   string `json:"platform"`
	Executable string `json:"executable"` // a path that stays right across updates
	Managed    bool   `json:"managed"`    // install.sh made it, so belay may update it
	Root       string `json:"root,omitempty"`
	Previous   string `json:"previous,omitempty"` // the version that Rollback returns to
}

// Change is a switch of versions. From and To are equal if there was nothing to do.
type Change struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Info describes the running belay.
func Info() (Installation, error) {
	executable, err := os.Executable()
	if err != nil {
		return Installation{}, fmt.Errorf("cannot find belay's own program: %w", err)
	}
	return inspect(executable, Version)
}

func inspect(executable, version string) (Installation, error) {
	executable, err := filepath.EvalSymlinks(executable)
	if err != nil {
		return Installation{}, fmt.Errorf("cannot find belay's own program: %w", err)
	}
	in := Installation{Version: version, Platform: runtime.GOOS + "/" + runtime.GOARCH, Executable: executable}
	all := filepath.Dir(filepath.Dir(executable))
	root := filepath.Dir(all)
	if _, err := os.Readlink(filepath.Join(root, current)); err == nil && filepath.Base(all) == versions {
		in.Managed, in.Root, in.Executable = true, root, filepath.Join(root, current, program)
		in.Previous = versionOf(in.linkTarget(previous))
	}
	return in, nil
}

// Rollback returns to the version before the last update. Doing it again undoes it.
func Rollback() (Change, error) {
	in, err := Info()
	if err != nil {
		return Change{}, err
	}
	return in.rollback()
}

func (in Installation) rollback() (Change, error) {
	unlock, err := in.lock()
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	from, to := in.linkTarget(current), in.linkTarget(previous)
	if to == "" || to == from {
		return Change{}, problem.New(problem.Usage, "there is no earlier version in %s to return to", in.Root).Then("belay update --info")
	}
	return Change{versionOf(from), versionOf(to)}, in.activate(to)
}

// lock keeps out other updates, and refuses a belay that is not install.sh's.
func (in Installation) lock() (unlock func(), err error) {
	if !in.Managed {
		return nil, problem.New(problem.Usage,
			"%s was not installed by install.sh, so belay leaves it alone; update it the way you installed it", in.Executable)
	}
	lock := flock.New(filepath.Join(in.Root, "update.lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the installation: %w", err)
	}
	if !held {
		return nil, problem.New(problem.Paused, "another belay update is at work in %s", in.Root).Then("belay update --info")
	}
	return func() { _ = lock.Unlock() }, nil // the lock ends with the process anyway
}

// linkTarget gives the folder that a link names, or "" if there is no belay in it.
func (in Installation) linkTarget(link string) string {
	target, err := os.Readlink(filepath.Join(in.Root, link))
	if _, missing := os.Stat(filepath.Join(in.Root, link, program)); err != nil || missing != nil {
		return ""
	}
	return filepath.Base(target)
}

func versionOf(folder string) string { return folder[:max(strings.LastIndexByte(folder, '-'), 0)] }

// activate makes a folder current, and remembers the one that was.
func (in Installation) activate(folder string) error {
	was := in.linkTarget(current)
	if err := in.setLink(current, folder); err != nil || was == "" || was == folder {
		return err
	}
	return in.setLink(previous, was)
}

// setLink moves a link in one step, so that there is never a moment without it.
func (in Installation) setLink(link, folder string) error {
	if err := replaceSymlink(filepath.Join(versions, folder), filepath.Join(in.Root, link)); err != nil {
		return fmt.Errorf("cannot make %s the %s version: %w", versionOf(folder), link, err)
	}
	return nil
}
