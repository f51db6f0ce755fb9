package sandbox

import (
	"context"
	"errors"
	"io"
	"runtime"

	"belay/internal/config"
	"belay/internal/problem"
)

// The names of the confiners.
const (
	Bubblewrap   = "bubblewrap"
	CodexSandbox = "codex"
	Off          = "off"
)

// Confiner runs commands under a Policy. It is safe for concurrent use.
type Confiner interface {
	Name() string
	// Path is where commands see the worktree.
	Path(p Policy) string
	// Home is the commands' HOME.
	Home(p Policy) string
	// Overlays reports whether layers are mounted. Otherwise they are copied.
	Overlays() bool
	// Environ is the commands' whole environment.
	Environ(p Policy) []string
	// Reveals reports whether commands see the host's own file at an absolute path.
	Reveals(p Policy, path string) bool

	// Prepare gives p a new HOME and /tmp, and layers and caches with no writes.
	// Call it before the first Start.
	Prepare(p Policy) error
	// Start starts a command in a new sandbox. Ending ctx kills it. When wait
	// returns, no process of the sandbox is left. What the command wrote is there
	// for the next Start with the same Scratch, which must not begin before that.
	Start(ctx context.Context, p Policy, c Command) (wait func() error, err error)
}

var errNoOverlays = errors.New("a throwaway worktree needs overlay mounts")

// Command is a program to run in a sandbox.
type Command struct {
	Args           []string // Args[0] is an absolute path; its installation is made readable
	Dir            string   // as commands see it; the worktree if empty
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Options say which Confiner to make, and what it must keep from commands.
type Options struct {
	Settings config.Sandbox
	Codex    Codex    // not needed if the sandbox is off
	Checkout string   // empty outside a repository
	Hide     []string // as in Policy
}

// Report is what a trial of the sandbox found. It is a stored format.
type Report struct {
	Confiner string `json:"confiner"`
	// HostLoopback says that commands can reach every port of the host's loopback.
	HostLoopback bool `json:"host_loopback,omitempty"`
}

// New chooses the Confiner for this system and the user's settings, and proves
// that it confines. It runs none of the project's code.
func New(ctx context.Context, o Options) (Confiner, Report, error) {
	if runtime.GOOS == "windows" {
		return nil, Report{}, problem.New(problem.Broken, "belay cannot run commands on Windows itself; run it in WSL2").
			Then("wsl --install")
	}
	if o.Settings.Off {
		return unconfined{}, Report{Confiner: Off}, nil
	}
	tools := findToolchains(o.Checkout)
	if o.Settings.Confiner == CodexSandbox || o.Settings.Confiner == "" && runtime.GOOS != "linux" {
		c := &codexSandbox{codex: o.Codex, tools: tools}
		report, err := probe(ctx, c, o)
		return c, report, err
	}
	program, err := findBubblewrap(o.Codex, appArmorRestricts())
	if err != nil {
		return nil, Report{}, err
	}
	// Overlay mounts need a recent bubblewrap and kernel, and a file system that can hold their writes.
	c := &bubblewrap{program: program, tools: tools, overlays: true}
	report, err := probe(ctx, c, o)
	if err != nil && ctx.Err() == nil {
		c.overlays = false
		report, err = probe(ctx, c, o)
	}
	return c, report, err
}
