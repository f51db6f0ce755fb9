// Package proc is the only caller of os/exec. Its children die with belay.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
)

// Cmd describes a child process.
type Cmd struct {
	Args           []string
	Dir            string
	Env            []string // nil inherits belay's environment
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Files          []*os.File // inherited as descriptors 3 and up

	// Guard makes the child's whole group die with belay, even on SIGKILL, at
	// the cost of a shell that watches. The child then gets no Stdin.
	Guard bool
}

// ExitError reports a child that ran and failed.
type ExitError struct {
	Program string
	Code    int // -1 after a signal
	Stderr  string
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s exited with %d: %s", e.Program, e.Code, e.Stderr), ": ")
}

// ExitCode gives the code of a child that ran and failed.
func ExitCode(err error) (int, bool) {
	if e, ok := errors.AsType[*ExitError](err); ok {
		return e.Code, true
	}
	return 0, false
}

// LookPath finds a program on PATH.
func LookPath(name string) (string, error) { return exec.LookPath(name) }

// Process is a started child, in a process group of its own.
type Process struct {
	cmd       *exec.Cmd
	ctx       context.Context
	program   string
	stderr    lastBytes
	relays    []*relay
	childEnds []*os.File
	lifeline  *os.File // open for as long as a guarded child may live
}

// Start starts c. Ending ctx kills its whole process group.
func Start(ctx context.Context, c Cmd) (*Process, error) {
	p := &Process{ctx: ctx, program: filepath.Base(c.Args[0])}
	err := p.start(c)
	for _, end := range p.childEnds {
		_ = end.Close() // the child has its own copy
	}
	if err != nil {
		_ = p.lifeline.Close()
		return p, err
	}
	slog.Debug("process started", "child", p.cmd.Process.Pid, "program", p.program, "dir", c.Dir, "verb", subcommand(c.Args))
	return p, nil
}

// subcommand is the first argument that is a short plain word, as in "git status".
// The others are left out of the trace, since they may hold secrets.
func subcommand(args []string) string {
	for _, arg := range args[1:] {
		if arg != "" && arg[0] != '-' && len(arg) <= 16 && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz-") == "" {
			return arg
		}
	}
	return ""
}

func (p *Process) start(c Cmd) (err error) {
	if c.Guard {
		if err := p.guard(&c); err != nil {
			return err
		}
	}
	p.cmd = exec.CommandContext(p.ctx, c.Args[0], c.Args[1:]...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin, p.cmd.ExtraFiles = c.Dir, c.Env, c.Stdin, c.Files
	p.cmd.SysProcAttr = tethered()
	p.cmd.Cancel = func() error { return killGroup(p.cmd.Process) }
	p.cmd.WaitDelay = pipeGrace
	if c.Stderr == nil {
		c.Stderr = &p.stderr
	}
	if p.cmd.Stdout, err = p.stream(c.Stdout); err != nil {
		return err
	}
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		p.cmd.Stderr = p.cmd.Stdout
	} else if p.cmd.Stderr, err = p.stream(c.Stderr); err != nil {
		return err
	}
	return p.cmd.Start()
}

// Wait waits for the child, and then kills whatever it left in its group.
func (p *Process) Wait() error {
	err := p.cmd.Wait()
	slog.Debug("process ended", "child", p.cmd.Process.Pid, "program", p.program, "state", p.cmd.ProcessState)
	_ = killGroup(p.cmd.Process) // the group is usually empty already
	_ = p.lifeline.Close()
	var copying error
	for _, r := range p.relays {
		copying = cmp.Or(copying, r.drain())
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return copying
	}
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && copying == nil {
		return &ExitError{p.program, exit.ExitCode(), strings.TrimSpace(string(p.stderr))}
	}
	return cmp.Or(copying, err)
}

// Run starts c and waits for it.
func Run(ctx context.Context, c Cmd) error {
	p, err := Start(ctx, c)
	if err != nil {
		return err
	}
	return p.Wait()
}

// Output runs c and returns what it printed, even if it failed.
func Output(ctx context.Context, c Cmd) ([]byte, error) {
	var out bytes.Buffer
	c.Stdout = &out
	err := Run(ctx, c)
	return out.Bytes(), err
}

// Interactive runs c on belay's own terminal, as an editor needs.
func Interactive(ctx context.Context, c Cmd) error {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr
	return cmd.Run()
}

// Detach starts c so that it outlives belay. Its streams must be files or nil.
// The channel is closed if the child ends while belay still runs.
func Detach(c Cmd) (<-chan struct{}, error) {
	cmd := exec.CommandContext(context.Background(), c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdout, c.Stderr
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the child reports through its own streams
		close(ended)
	}()
	return ended, nil
}
