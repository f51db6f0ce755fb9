package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/agent/acp"
	"belay/internal/agent/codex"
	"belay/internal/agent/codexexec"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/suggest"
)

const auto = "auto"

// Backends lists the values of --backend.
func Backends() []string { return []string{auto, "app-server", "exec", "acp", run.Manual} }

// backend is an agent.Backend that is started, and described, once per process.
type backend struct {
	agent.Backend // nil under the manual backend
	describe      func() (agent.Info, error)
	close         func() error // nil if it is not the engine's to close
}

// backend starts the named backend if need be, and waits for nothing.
func (e *Engine) backend(ctx context.Context, name string) *backend {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.backends[name]; b != nil {
		return b
	}
	started, err := e.start(name)
	b := &backend{Backend: started, describe: sync.OnceValues(func() (agent.Info, error) {
		if started == nil {
			return agent.Info{Name: name}, err
		}
		return started.Describe(ctx)
	})}
	if started != nil && started != e.StandIn {
		b.close = sync.OnceValue(started.Close)
		e.closers = append(e.closers, b.close)
	}
	e.backends[name] = b
	return b
}

// retireBackends lets them shut down while the run is wound up. No turn may be
// under way. One that is needed after all starts again.
func (e *Engine) retireBackends() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, b := range e.backends {
		if delete(e.backends, name); b.close != nil {
			go func() { _ = b.close() }() // Close waits for it, and has its error
		}
	}
}

func (e *Engine) start(name string) (agent.Backend, error) {
	switch {
	case name == run.Manual:
		return nil, nil
	case e.StandIn != nil:
		return e.StandIn, nil
	case name == "acp":
		return acp.New(acp.Options{
			Command: e.Settings.ACP, Version: install.Version,
			Policy: sandbox.Policy{Sandbox: e.Settings.Sandbox, Hide: e.hidden()}, ScratchDir: e.Dirs.Cache,
			Confiner: func(ctx context.Context) (sandbox.Confiner, error) {
				confiner, _, err := e.host.Confiner(ctx, e.Settings.Sandbox)
				return confiner, err
			},
		}), nil
	case name != "app-server" && name != "exec":
		return nil, problem.New(problem.Usage, "there is no backend %q%s", name, suggest.Hint(name, Backends()))
	}
	program, err := sandbox.FindCodex(e.Settings.Codex)
	switch {
	case err != nil:
		return nil, err
	case name == "exec":
		return codexexec.New(codexexec.Options{Codex: program}), nil
	}
	return codex.New(codex.Options{Codex: program, Version: install.Version}), nil
}

// describe settles auto, which is the app-server if that can start.
func (e *Engine) describe(ctx context.Context, name string) (agent.Info, error) {
	if name = strings.ToLower(name); name != auto {
		return e.backend(ctx, name).describe()
	}
	info, err := e.backend(ctx, "app-server").describe()
	// One that started and reports a fault, such as no login, has said what exec would only find later.
	if _, started := errors.AsType[*agent.Fault](err); err != nil && !started && ctx.Err() == nil {
		if info, fallback := e.backend(ctx, "exec").describe(); fallback == nil {
			return info, nil
		}
	}
	return info, err
}

// chooseBackends describes the worker's backend and the reviewer's.
func (e *Engine) chooseBackends(ctx context.Context, name string) (worker, reviewer agent.Info, err error) {
	if worker, err = e.describe(ctx, name); err != nil {
		return worker, reviewer, err
	}
	switch name = e.Settings.ReviewBackend; {
	case name == run.Manual:
		return worker, reviewer, problem.New(problem.Usage, "review_backend cannot be manual; to have a person judge a step too, set human: true")
	case name == "" && worker.Name != run.Manual:
		return worker, worker, nil
	case name == "":
		name = auto
	}
	reviewer, err = e.describe(ctx, name)
	return worker, reviewer, err
}

// backendFor names the backend of a role. Under the manual one, the reviewer's does all but the work.
func backendFor(c run.Contract, role run.Role) string {
	if role == run.Reviewer || role != run.Worker && c.Backend.Name == run.Manual {
		return c.ReviewBackend.Name
	}
	return c.Backend.Name
}

// preflight finds, before any work, a backend that is missing or logged out,
// a sandbox that cannot start, and a key that cannot sign.
func (e *Engine) preflight(ctx context.Context, c run.Contract) error {
	var g errgroup.Group
	for _, name := range slices.Compact([]string{c.Backend.Name, c.ReviewBackend.Name}) {
		g.Go(func() error { _, err := e.describe(ctx, name); return err })
	}
	g.Go(func() error { _, err := e.probe(ctx, c.Sandbox); return err })
	g.Go(func() error { _, err := e.signer(); return err })
	return g.Wait()
}
