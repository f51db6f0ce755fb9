package execserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// Process is one exec-server, in a sandbox of its own. It serves one connection.
type Process struct {
	life   context.Context // ends, with the reason as its cause, when the server exits or is killed
	kill   context.CancelCauseFunc
	exited chan struct{} // closed once no process of the sandbox is left

	stdin        io.Writer
	stdout       io.Reader
	hideSkills   bool
	commandEnded atomic.Pointer[func()]

	claimed      atomic.Bool // a connection has been given this server
	disconnected atomic.Bool // and that connection has ended
	connected    chan struct{}
	connectOnce  sync.Once
}

var (
	errStopped      = &agent.Fault{Kind: agent.Transient, Message: "the agent's sandbox was stopped"}
	errDisconnected = &agent.Fault{Kind: agent.Transient, Message: "Codex lost its connection to the agent's sandbox"}
)

func startProcess(ctx context.Context, s Sandbox) (*Process, error) {
	input, stdin, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe to the agent's sandbox: %w", err)
	}
	stdout, output := io.Pipe()
	p := &Process{stdin: stdin, stdout: stdout, hideSkills: s.HideSkills, exited: make(chan struct{}), connected: make(chan struct{})}
	p.life, p.kill = context.WithCancelCause(ctx)
	context.AfterFunc(p.life, func() { _, _, _ = input.Close(), stdin.Close(), stdout.Close() })

	s.Policy.Env = append(slices.Clip(s.Policy.Env), agent.Marker)
	wait, err := s.Confiner.Start(p.life, s.Policy, sandbox.Command{
		Args:  []string{s.Codex.Native(), "exec-server", "--listen", "stdio", "-c", "analytics.enabled=false"},
		Stdin: input, Stdout: output,
	})
	if err != nil {
		p.kill(err)
		return nil, cannotStart(err)
	}
	go func() {
		p.kill(p.explainExit(wait()))
		close(p.exited)
	}()
	return p, nil
}

// Connected is closed once the server has answered Codex from inside the sandbox.
func (p *Process) Connected() <-chan struct{} { return p.connected }

// OnCommandEnd has f called whenever a command exits. Codex hears of the exit,
// and of all that follows it, only once f has returned.
func (p *Process) OnCommandEnd(f func()) { p.commandEnded.Store(&f) }

// Err is why the server has ended, or nil while it runs.
func (p *Process) Err() error { return context.Cause(p.life) }

// Watch returns a context that also ends when the server does. Its cause is then
// a Transient fault, or a problem.Error if the server never answered.
func (p *Process) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.life, func() { cancel(context.Cause(p.life)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// stop kills the sandbox and waits for its end. A nil process has nothing to stop.
func (p *Process) stop() {
	if p != nil {
		p.kill(errStopped)
		<-p.exited
	}
}

// explainExit tells a sandbox that died, which another try may mend, from one that cannot start.
func (p *Process) explainExit(err error) error {
	if err == nil {
		err = errors.New("codex exec-server exited")
	}
	exit, exited := errors.AsType[*proc.ExitError](err)
	select {
	case <-p.connected:
	default:
		if !exited || exit.Code >= 0 {
			return cannotStart(err)
		}
	}
	return &agent.Fault{Kind: agent.Transient, Message: "the agent's sandbox ended unexpectedly (" + oneLine(err) + ")"}
}

func cannotStart(err error) error {
	if _, explained := errors.AsType[*problem.Error](err); explained {
		return err
	}
	return sandbox.NotStarted(err)
}

func oneLine(err error) string {
	const maxRunes = 500
	return text.Line(text.Clip(strings.Join(strings.Fields(err.Error()), " "), maxRunes))
}
