package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/proc"
)

// bubblewrap gives each command new namespaces, in which the worktree is mounted
// at the checkout's path. So any path that leads into the checkout, such as an
// editable install's, leads to the change.
type bubblewrap struct {
	program   string
	tools     toolchains
	overlays  bool
	teardowns teardowns
}

// helperPath is where a sandbox sees belay's own program.
const helperPath = "/.belay/belay"

// appArmorRestricts reports that only programs with an AppArmor profile may use
// user namespaces, as on Ubuntu 24.04.
func appArmorRestricts() bool {
	setting, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") // Most kernels have no such file.
	return strings.TrimSpace(string(setting)) == "1" && os.Geteuid() != 0
}

// findBubblewrap prefers the one that Codex ships, which has overlay mounts.
// AppArmor's profile is only for the system's.
func findBubblewrap(codex Codex, appArmor bool) (string, error) {
	candidates := []string{"/usr/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"}
	if !appArmor {
		dir := filepath.Dir(realPath(codex.Native()))
		candidates = append([]string{filepath.Join(dir, "..", "codex-resources", "bwrap"), filepath.Join(dir, "codex-resources", "bwrap")}, candidates...)
		candidates = append(candidates, "bwrap")
	}
	for _, candidate := range candidates {
		if path, err := proc.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	if appArmor {
		return "", appArmorProblem("there is no /usr/bin/bwrap")
	}
	return "", problem.New(problem.Broken, "the sandbox cannot start: it needs bubblewrap, which this Codex does not ship").
		Then("sudo apt install bubblewrap", "npm install -g @openai/codex")
}

func (b *bubblewrap) Name() string   { return Bubblewrap }
func (b *bubblewrap) Overlays() bool { return b.overlays }

func (b *bubblewrap) Path(p Policy) string {
	if p.Checkout == "" {
		return p.Dir
	}
	return p.Checkout
}

// Home is the user's own path where that can be, since toolchains are mounted under it.
func (b *bubblewrap) Home(p Policy) string {
	if home := b.tools.home; home != "" && home != "/" && !fsutil.Within(b.Path(p), home) {
		return home
	}
	return "/.belay/home"
}

func (b *bubblewrap) places(p Policy) places {
	return places{dir: b.Path(p), home: b.Home(p), cache: filepath.Join(b.Home(p), ".cache"), temp: "/tmp"}
}

func (b *bubblewrap) Environ(p Policy) []string { return p.environ(b.places(p)) }

func (b *bubblewrap) Reveals(p Policy, path string) bool {
	return newView(p, b.tools).reveals(p, path)
}

func (b *bubblewrap) Prepare(p Policy) error {
	if !p.KeepWrites {
		b.teardowns.forget(p.Scratch)
	}
	return p.prepareScratch(b.places(p), b.overlays)
}

func (b *bubblewrap) Start(ctx context.Context, p Policy, c Command) (wait func() error, err error) {
	if p.Throwaway && !b.overlays {
		return nil, errNoOverlays
	}
	at, tools := b.places(p), b.tools
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if c.Args[0] == self {
		c.Args = append([]string{helperPath}, c.Args[1:]...)
	} else {
		tools = tools.with(c.Args[0])
	}
	b.teardowns.await(p.Scratch)
	table := b.mountTable(p, newView(p, tools))
	table.add(mount{kind: bindReadOnly, source: self, target: helperPath})
	mounts, err := table.arguments()
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the sandbox's mounts: %w", err)
	}
	// Without --cap-drop, root's commands could undo the mounts.
	args := []string{b.program, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"}
	if p.Network {
		args = append(args, "--share-net")
	}
	args = append(append(args, mounts...), "--remount-ro", "/", "--chdir", cmp.Or(c.Dir, at.dir))

	cmd := proc.Cmd{Dir: "/", Env: p.environ(at), Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	forwarder, err := forwardPorts(p)
	if err != nil {
		return nil, err
	}
	if forwarder != nil {
		c.Args = slices.Concat([]string{helperPath, helperFlag, helperTask{Ports: p.Ports}.encode()}, c.Args)
		cmd.Files = append(cmd.Files, forwarder.childEnd)
	}
	return forwarder.during(startNamespace(ctx, cmd, args, c.Args, func(held []*os.File) { b.teardowns.begin(p.Scratch, held) }))
}
