package acp

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"belay/internal/proc"
)

//go:embed reap.sh
var reapScript string

// process is a running agent and whatever it starts.
type process struct {
	stdin io.Writer
	kill  context.CancelFunc
	ended chan struct{} // closed once every process is gone and all output is read
	err   error         // set before ended is closed
}

// spawn starts c, whose output goes to stdout until that is closed.
func (a *Agent) spawn(c proc.Cmd, stdout io.WriteCloser) (*process, error) {
	mark := "BELAY_TURN_" + rand.Text() + "=1"
	reap, err := startReaper(mark)
	if err != nil {
		return nil, fmt.Errorf("cannot watch the agent's commands: %w", err)
	}
	input, stdin, err := os.Pipe()
	if err != nil {
		reap()
		return nil, err
	}
	defer input.Close()
	ctx, kill := context.WithCancel(a.life)
	c.Env, c.Stdin, c.Stdout = append(c.Env, mark), input, stdout
	child, err := proc.Start(ctx, c)
	release := func() {
		kill()
		reap()
		_, _ = stdin.Close(), stdout.Close()
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("cannot start the agent: %w", err)
	}
	p := &process{stdin: stdin, kill: kill, ended: make(chan struct{})}
	a.running.Go(func() {
		p.err = child.Wait()
		release()
		close(p.ended)
	})
	return p, nil
}

// startReaper finds an agent's descendants by a mark in their environment,
// since agents run commands in process groups of their own. It needs /proc.
func startReaper(mark string) (reap func(), err error) {
	if runtime.GOOS != "linux" {
		return func() {}, nil
	}
	input, tether, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	reaper, err := proc.Start(context.Background(), proc.Cmd{Args: []string{"/bin/sh", "-c", reapScript, "belay", mark}, Stdin: input})
	if err != nil {
		_ = tether.Close()
		return nil, err
	}
	return func() { _, _ = tether.Close(), reaper.Wait() }, nil
}

// tail keeps the end of what an agent says on stderr.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-2048):]
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(string(*t)) }
