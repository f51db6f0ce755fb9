// Package codexexec runs each turn as one `codex exec --json`, for a Codex
// whose app-server cannot start. Threads get the same sandbox and configuration as there.
package codexexec

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/agent/execserver"
	"belay/internal/proc"
	"belay/internal/sandbox"
)

// Options configures a Runner.
type Options struct {
	Codex sandbox.Codex
}

// Runner is an agent.Backend.
type Runner struct {
	options Options
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	info    atomic.Pointer[agent.Info]
	// listedServers are the MCP servers that Codex names, and that its files do not: those of a managed configuration.
	listedServers atomic.Pointer[[]codex.ListedServer]
	bridge        func() (*execserver.Bridge, error)
}

var _ agent.Backend = (*Runner)(nil)

// New starts nothing.
func New(options Options) *Runner {
	r := &Runner{options: options}
	r.life, r.end = context.WithCancelCause(context.Background())
	r.bridge = sync.OnceValues(func() (*execserver.Bridge, error) {
		// `codex exec` cannot send a token, so each thread's URL is the secret.
		bridge, err := execserver.Listen("")
		if err == nil {
			r.running.Go(func() {
				<-r.life.Done()
				bridge.Close()
			})
		}
		return bridge, err
	})
	return r
}

// Close ends every turn, and waits until closed threads are deleted.
func (r *Runner) Close() error {
	r.end(errors.New("the connection to Codex has been closed"))
	r.running.Wait()
	return nil
}

func (r *Runner) command(args ...string) proc.Cmd {
	return codex.Options{Codex: r.options.Codex}.Command(args...)
}

// ask runs one of Codex's own commands where it finds no project's settings.
func (r *Runner) ask(ctx context.Context, args ...string) ([]byte, error) {
	cmd := r.command(args...)
	cmd.Dir = string(filepath.Separator)
	return proc.Output(ctx, cmd)
}
