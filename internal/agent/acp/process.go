package acp

import (
	"context"
	"io"
	"os"

	"belay/internal/proc"
	"belay/internal/reap"
)

// process is a running agent and whatever it starts.
type process struct {
	stdin io.Writer
	kill  context.CancelFunc
	ended chan struct{} // closed once every process is gone and all output is read
	err   error         // set before ended is closed
}

// spawn starts c, and closes stdout once c has ended.
func (a *Agent) spawn(c proc.Cmd, stdout io.WriteCloser) (*process, error) {
	// Both ends stay open, so that an agent's exit is seen as that and not as a broken pipe.
	input, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(a.life)
	release := func() {
		kill()
		_, _, _ = stdout.Close(), input.Close(), stdin.Close()
	}
	c.Stdin, c.Stdout = input, stdout
	wait, err := reap.Start(ctx, c)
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
