// Package reap ends the commands of an agent that lives for one turn. Agents
// run commands in process groups of their own, so on Linux they are found by a
// mark in their environment. Elsewhere only the agent's group is ended.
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
	mark := "BELAY_TURN_" + rand.Text() + "=1"
	reap, err := watch(mark)
	if err != nil {
		return nil, fmt.Errorf("cannot watch the agent's commands: %w", err)
	}
	c.Env = append(c.Env, mark)
	child, err := proc.Start(ctx, c)
	if err != nil {
		reap()
		return nil, fmt.Errorf("cannot start the agent: %w", err)
	}
	return func() error {
		defer reap()
		return child.Wait()
	}, nil
}

func watch(mark string) (reap func(), err error) {
	if runtime.GOOS != "linux" {
		return func() {}, nil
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
	return func() { _, _ = lifeline.Close(), reaper.Wait() }, nil
}
