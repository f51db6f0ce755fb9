// Package sandbox says what an agent's commands and belay's checks may touch.
package sandbox

import "belay/internal/config"

// Policy confines the commands that run in one directory.
type Policy struct {
	config.Sandbox // the user's approved settings

	Dir     string   // the worktree
	Write   bool     // Dir, Cache and Temp are writable; otherwise nothing is
	Network bool     // the outside network; otherwise only a private loopback
	Cache   string   // build and package caches: workers have one, clean rooms another
	Temp    string   // the worktree's own temporary directory
	Hide    []string // unreadable, besides the usual credential stores: the journal, the signing key
	Env     []string // further NAME=value pairs, such as BELAY_BASE
}
