// Package reap ends what a child leaves outside its process group. Agents run
// commands in groups of their own, and a sandbox whose parent is killed as it
// starts waits for ever. On Linux they are found by a mark in their
// environment. Elsewhere only the child's group is ended.
package reap

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"runtime"

	"belay/internal/proc"
)

//go:embed reap.sh
var script string

// Start starts c, whose Env must be set. Its descendants are gone when wait
// returns, or when belay ends in any way.
func Start(ctx context.Context, c proc.Cmd) (wait func() error, err error) {
	return start(ctx, c, false)
}

// StartTidy is Start for a child that leaves nothing behind unless it is
// killed. It saves the search for descendants after a normal exit.
func StartTidy(ctx context.Context, c proc.Cmd) (wait func() error, err error) {
	return start(ctx, c, true)
}

// MarkPrefix begins the name of each variable that marks a child's descendants.
const MarkPrefix = "BELAY_CHILD_"

// NewMark is a NAME=value pair that no process has yet. It is in hex, so that it cannot read as a credential's name.
func NewMark() string { return fmt.Sprintf("%s%X=1", MarkPrefix, rand.Text()[:16]) }

// Kill ends every process that has the mark in its environment.
func Kill(mark string) error {
	reap, err := watch(mark)
	if err == nil {
		reap(true)
	}
	return err
}

func start(ctx context.Context, c proc.Cmd, tidy bool) (wait func() error, err error) {
	mark := NewMark()
	reap, err := watch(mark)
	if err != nil {
		return nil, fmt.Errorf("cannot watch %s: %w", c.Args[0], err)
	}
	c.Env = append(c.Env, mark)
	child, err := proc.Start(ctx, c)
	if err != nil {
		reap(false)
		return nil, fmt.Errorf("cannot start %s: %w", c.Args[0], err)
	}
	return func() error {
		err := child.Wait()
		code, exited := proc.ExitCode(err)
		reap(!tidy || err != nil && (!exited || code < 0))
		return err
	}, nil
}

func watch(mark string) (reap func(search bool), err error) {
	if runtime.GOOS != "linux" {
		return func(bool) {}, nil
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	reaper, err := proc.Start(context.Background(), proc.Cmd{Args: []string{proc.Shell, "-c", script, "sh", mark}, Stdin: watched})
	if err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	return func(search bool) {
		end := func() { _, _ = lifeline.Close(), reaper.Wait() }
		if search {
			end()
			return
		}
		_, _ = lifeline.WriteString("\n") // If that fails, it searches.
		go end()
	}, nil
}
