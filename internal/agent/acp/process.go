package acp

import (
	"context"
	"fmt"
	"io"
	"os"

	"belay/internal/sandbox"
)

// process is a running agent and whatever it starts.
type process struct {
	stdin io.Writer
	kill  context.CancelFunc
	ended chan struct{} // closed once every process is gone and all output is read
	err   error         // set before ended is closed
}

// spawn starts c in a sandbox, and closes stdout once c has ended.
func (a *Agent) spawn(confiner sandbox.Confiner, policy sandbox.Policy, c sandbox.Command, stdout io.WriteCloser) (*process, error) {
	// Both ends stay open, so that an agent's exit is seen as that and not as a broken pipe.
	input, stdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe to the agent: %w", err)
	}
	ctx, kill := context.WithCancel(a.life)
	release := func() {
		kill()
		_, _, _ = stdout.Close(), input.Close(), stdin.Close()
	}
	c.Stdin, c.Stdout = input, stdout
	wait, err := confiner.Start(ctx, policy, c)
	if err != nil {
		release()
		return nil, err
	}
	p := &process{stdin: stdin, kill: kill, ended: make(chan struct{})}
	a.running.Go(func() {
		p.err = wait()
		release()
		close(p.ended)
	})
	return p, nil
}
