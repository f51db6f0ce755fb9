// Package backends starts the programs that run agents, by name, and ends them.
package backends

import (
	"context"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/agent/acp"
	"belay/internal/agent/codex"
	"belay/internal/agent/codexexec"
	"belay/internal/config"
	"belay/internal/install"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/suggest"
)

// Auto is the app-server if that can start, and otherwise codex exec.
const Auto = "auto"

// Names lists the values of --backend.
func Names() []string { return []string{Auto, "app-server", "exec", "acp", run.Manual} }

// Options configure a Registry.
type Options struct {
	Settings *config.Settings
	StandIn  agent.Backend // if set, it replaces every backend, for the demo and unit tests

	// These are for an agent that has to run in order to be described.
	Confiner func(context.Context) (sandbox.Confiner, error)
	Hide     []string
}

// Registry starts and describes each backend once per process. It is safe for concurrent use.
type Registry struct {
	options Options

	mu      sync.Mutex
	started map[string]*entry
	closers []func() error
}

// NewRegistry starts nothing.
func NewRegistry(options Options) *Registry {
	return &Registry{options: options, started: map[string]*entry{}}
}

type entry struct {
	backend  agent.Backend // nil under the manual backend
	describe func() (agent.Info, error)
	close    func() error // nil if it is not the registry's to close
}

// Get starts a backend if need be, and waits for nothing. Describe says whether it could start.
func (r *Registry) Get(ctx context.Context, name string) agent.Backend {
	return r.entry(ctx, name).backend
}

// Close ends every backend's processes.
func (r *Registry) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var g errgroup.Group
	for _, closer := range r.closers {
		g.Go(closer)
	}
	r.closers = nil
	return g.Wait()
}

func (r *Registry) entry(ctx context.Context, name string) *entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b := r.started[name]; b != nil {
		return b
	}
	started, err := r.start(name)
	b := &entry{backend: started, describe: sync.OnceValues(func() (agent.Info, error) {
		if started == nil {
			return agent.Info{Name: name}, err
		}
		return started.Describe(ctx)
	})}
	if started != nil && started != r.options.StandIn {
		b.close = sync.OnceValue(started.Close)
		r.closers = append(r.closers, b.close)
	}
	r.started[name] = b
	return b
}

// Retire lets the backends shut down while the run is wound up. No turn may be
// under way. One that is needed after all starts again.
func (r *Registry) Retire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, b := range r.started {
		delete(r.started, name)
		if b.close != nil {
			go func() { _ = b.close() }() // Close waits for it, and has its error
		}
	}
}

func (r *Registry) start(name string) (agent.Backend, error) {
	trial := agent.Trial{
		Confiner: r.options.Confiner, Policy: sandbox.Policy{Sandbox: r.options.Settings.Sandbox, Hide: r.options.Hide}, ScratchDir: sandbox.OwnDir(),
	}
	switch {
	case name == run.Manual:
		return nil, nil
	case r.options.StandIn != nil:
		return r.options.StandIn, nil
	case name == "acp":
		return acp.New(acp.Options{
			Command: r.options.Settings.ACP, Version: install.Version,
			Confiner: trial.Confiner, Policy: trial.Policy, ScratchDir: trial.ScratchDir,
		}), nil
	case name != "app-server" && name != "exec":
		return nil, problem.New(problem.Usage, "there is no backend %q%s", name, suggest.Hint(name, Names()))
	}
	program, err := sandbox.FindCodex(r.options.Settings.Codex)
	switch {
	case err != nil:
		return nil, err
	case name == "exec":
		return codexexec.New(codexexec.Options{Codex: program}), nil
	}
	return codex.New(codex.Options{Codex: program, Version: install.Version, Trial: trial}), nil
}

// Describe starts a backend and asks what it is. It also takes Auto.
func (r *Registry) Describe(ctx context.Context, name string) (agent.Info, error) {
	if name = strings.ToLower(name); name != Auto {
		return r.entry(ctx, name).describe()
	}
	info, err := r.entry(ctx, "app-server").describe()
	// One that started and reports a fault, such as no login, has said what exec would only find later.
	if _, started := errors.AsType[*agent.Fault](err); err != nil && !started && ctx.Err() == nil {
		if info, fallback := r.entry(ctx, "exec").describe(); fallback == nil {
			return info, nil
		}
	}
	return info, err
}

// Choose describes the worker's backend and the reviewer's.
func (r *Registry) Choose(ctx context.Context, name string) (worker, reviewer agent.Info, err error) {
	if worker, err = r.Describe(ctx, name); err != nil {
		return worker, reviewer, err
	}
	switch name = r.options.Settings.ReviewBackend; {
	case name == run.Manual:
		return worker, reviewer, problem.New(problem.Usage, "review_backend cannot be manual; to have a person judge a step too, set human: true")
	case name == "" && worker.Name != run.Manual:
		return worker, worker, nil
	case name == "":
		name = Auto
	}
	reviewer, err = r.Describe(ctx, name)
	return worker, reviewer, err
}
