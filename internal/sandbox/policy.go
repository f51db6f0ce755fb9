// Package sandbox confines the commands of setup, checks and agents.
// docs/security.md says what a command can and cannot reach.
package sandbox

import (
	"path/filepath"

	"belay/internal/config"
)

// Policy says what the commands of one sandbox may touch.
type Policy struct {
	config.Sandbox // the user's approved settings

	Checkout string // the user's checkout, which commands never see
	Dir      string // the worktree, which takes the checkout's place
	Scratch  string // a directory that only this sandbox uses, for its HOME, its /tmp and its writes to layers

	// Throwaway sends writes to Dir into Scratch, so that several sandboxes can
	// share one worktree. It needs a Confiner that has Overlays.
	Throwaway bool
	Layers    []Layer  // directories of the worktree that setup made
	HomeLayer string   // what setup left in HOME, or ""
	Caches    []string // what ~/.cache starts with; the first to have a file wins
	// KeepWrites has Prepare renew only HOME and /tmp, and keep what earlier
	// commands wrote to Layers and ~/.cache.
	KeepWrites bool

	Network bool // the host's network; otherwise a private loopback
	Setup   bool // the commands install dependencies, and may read the user's Go modules
	Logins  bool // they may also use the user's logins to package registries

	Mounts    []Mount  // what the worktree's git directory borrows from the repository
	Hide      []string // never readable, whatever the settings say
	GitConfig string   // the content of ~/.gitconfig
	Env       []string // further NAME=value pairs, such as BELAY_BASE
}

// Layer is a shared directory that appears in the worktree. Commands can write
// to it, but their writes never reach Source.
type Layer struct {
	Source string
	Path   string // relative to the worktree
}

// Mount makes Source appear at Target. A Confiner that cannot mount gives access
// to Source itself, so there Target must be a link to it.
type Mount struct {
	Source, Target string
	Writable       bool
}

// HomeWrites holds what commands wrote to HOME, apart from ~/.cache.
func (p Policy) HomeWrites() string { return filepath.Join(p.Scratch, "home") }

// cacheDir holds what commands wrote to ~/.cache.
// Without overlay mounts it also holds a copy of Caches.
func (p Policy) cacheDir() string { return filepath.Join(p.Scratch, "cache") }

func (p Policy) tempDir() string { return filepath.Join(p.Scratch, "tmp") }

// overlayDir holds the upper directories of the worktree's overlay mounts, and
// the work directories of all.
func (p Policy) overlayDir() string { return filepath.Join(p.Scratch, "overlay") }

// Passes reports whether the user lets a variable through, whatever it looks like.
func (p Policy) Passes(name string) bool {
	for _, pattern := range p.PassEnv {
		if ok, _ := filepath.Match(pattern, name); ok {
			return true
		}
	}
	return false
}
