package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"belay/internal/fsutil"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/text"
)

// trial lists what the helper tries from inside a sandbox.
type trial struct {
	Write    []string // files to create
	Open     []string // the user's real paths that must be hidden
	Listener string   // an address on which belay listens
}

// findings are the results of a trial.
type findings struct {
	Opened map[string]fileID
}

// fileID tells the host's file from what a sandbox has at the same path.
type fileID struct {
	Changed int64
	Inode   uint64
}

func openID(path string) (id fileID, ok bool) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return id, false // Opening a pipe would block.
	}
	f, err := os.Open(path)
	if err != nil {
		return id, false
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil {
		id.Changed, id.Inode = fsutil.Identity(info)
	}
	return id, err == nil
}

func (t trial) run() findings {
	found := findings{Opened: map[string]fileID{}}
	for _, path := range t.Write {
		_ = os.WriteFile(path, nil, 0o600) // Belay looks for the file from outside.
	}
	for _, path := range t.Open {
		if id, ok := openID(path); ok {
			found.Opened[path] = id
		}
	}
	if conn, err := net.DialTimeout("tcp", t.Listener, time.Second); err == nil {
		_ = conn.Close() // Belay looks for the connection from outside.
	}
	return found
}

// probe starts a sandbox under the user's settings, and tries to get out of it.
func probe(ctx context.Context, c Confiner, o Options) (Report, error) {
	dir, err := makeProbeDir()
	if err != nil {
		return Report{}, fmt.Errorf("cannot try the sandbox: %w", err)
	}
	defer func() { _ = fsutil.RemoveAll(dir) }()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Report{}, fmt.Errorf("cannot try the sandbox: %w", err)
	}
	defer listener.Close()

	p := Policy{
		Sandbox: o.Settings, Checkout: o.Checkout, Hide: o.Hide,
		Dir: filepath.Join(dir, "tree"), Scratch: filepath.Join(dir, "scratch"), Caches: []string{filepath.Join(dir, "cache")},
	}
	p.Ports = nil
	inside, outside := filepath.Join(p.Dir, "inside"), filepath.Join(dir, "outside")
	t := trial{Write: []string{filepath.Join(c.Path(p), "inside"), outside}, Listener: listener.Addr().String()}
	for _, path := range slices.Concat([]string{o.Checkout, dir}, o.Hide, expandGlobs(p.Deny), credentialStores()) {
		if fsutil.Exists(path) && !slices.Contains(p.Readable, path) && !slices.Contains(p.Writable, path) || path == o.Checkout && path != "" {
			t.Open = append(t.Open, path)
		}
	}
	found, err := runTrial(ctx, c, p, t)
	if err != nil {
		return Report{}, err
	}
	reached, err := wasDialed(listener)
	switch {
	case err != nil:
		return Report{}, fmt.Errorf("cannot try the sandbox: %w", err)
	case !fsutil.Exists(inside):
		return Report{}, notConfining("a command cannot write in its worktree")
	case fsutil.Exists(outside):
		return Report{}, notConfining("a command can write outside its worktree")
	case reached && runtime.GOOS == "linux":
		return Report{}, notConfining("a command shares this machine's network")
	}
	for path, seen := range found.Opened {
		if id, _ := openID(path); id == seen {
			return Report{}, notConfining("a command can read " + text.Line(path))
		}
	}
	return Report{Confiner: c.Name(), HostLoopback: reached}, nil
}

// wasDialed reports whether a connection waits at the listener. That the helper could connect would not show
// it, because Codex's proxy listens on random ports of the private loopback, and one may have the same number.
//
// It connects once itself and sees who is first in the queue, so that the answer depends on no timeout.
func wasDialed(listener net.Listener) (bool, error) {
	own, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return false, err
	}
	defer own.Close()
	first, err := listener.Accept()
	if err != nil {
		return false, err
	}
	defer first.Close()
	return first.RemoteAddr().String() != own.LocalAddr().String(), nil
}

// makeProbeDir makes a worktree and a cache in belay's own directory, which no setting opens.
func makeProbeDir() (string, error) {
	if err := os.MkdirAll(OwnDir(), 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(OwnDir(), "probe-")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(os.Mkdir(filepath.Join(dir, "tree"), 0o700), fsutil.WriteFile(filepath.Join(dir, "cache", "file"), nil))
}

func runTrial(ctx context.Context, c Confiner, p Policy, t trial) (found findings, err error) {
	self, err := os.Executable()
	if err == nil {
		err = c.Prepare(p)
	}
	if err != nil {
		return found, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it did not answer for a minute"))
	defer cancel()
	var out bytes.Buffer
	wait, err := c.Start(limited, p, Command{Args: []string{self, helperFlag, helperTask{Probe: &t}.encode()}, Stdout: &out})
	if err == nil {
		err = wait()
	}
	if ctx.Err() != nil {
		return found, context.Cause(ctx)
	}
	if err != nil || json.Unmarshal(out.Bytes(), &found) != nil {
		return found, NotStarted(err)
	}
	return found, nil
}

// NotStarted explains a sandbox that ended with err, which may be nil, before it ran its command.
func NotStarted(err error) error { return notStarted(err, appArmorRestricts()) }

func notStarted(err error, appArmor bool) error {
	cause := "it ended without running the command"
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr != "" {
		cause, _, _ = strings.Cut(exit.Stderr, "Stack backtrace:")
	} else if err != nil {
		cause = err.Error()
	}
	cause = text.Clip(text.Line(cause), 600)
	if !slices.ContainsFunc([]string{"namespace", "uid map", "RTM_NEWADDR"}, func(sign string) bool { return strings.Contains(cause, sign) }) {
		return problem.New(problem.Broken, "the sandbox cannot start: %s", cause).Then("belay doctor")
	}
	if appArmor {
		return appArmorProblem(cause)
	}
	return problem.New(problem.Broken, "the sandbox cannot start: %s. It needs unprivileged user namespaces, which containers often forbid", cause).
		Then("belay doctor", "belay config set sandbox.off true   (only on a machine that is itself a sandbox)")
}

func appArmorProblem(cause string) error {
	return problem.New(problem.Broken, "the sandbox cannot start: %s. AppArmor restricts user namespaces here, "+
		"so the system's bubblewrap needs its AppArmor profile, bwrap-userns-restrict", cause).
		Then("sudo apt install bubblewrap apparmor-profiles && sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ " +
			"&& sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict")
}

func notConfining(what string) error {
	return problem.New(problem.Broken, "the sandbox does not work here: %s", what).Then("belay doctor")
}
