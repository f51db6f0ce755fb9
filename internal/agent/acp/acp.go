// Package acp runs any agent that speaks the Agent Client Protocol. The protocol
// cannot part an agent from its commands, so the whole program runs in the
// sandbox, with the network and a copy of its own settings and login.
package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/sandbox"
)

const chooseAgent = "belay config set acp opencode acp"

// Options configure an Agent.
type Options struct {
	Command []string // starts the agent on stdio
	Version string   // belay's

	// Describe runs the agent in a sandbox of its own. These are as in agent.Trial.
	Confiner   func(context.Context) (sandbox.Confiner, error)
	Policy     sandbox.Policy
	ScratchDir string
}

// Agent is an agent.Backend that starts its program once per turn.
type Agent struct {
	options Options
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	info    atomic.Pointer[agent.Info]
}

// New starts nothing.
func New(options Options) *Agent {
	a := &Agent{options: options}
	a.life, a.end = context.WithCancel(context.Background())
	return a
}

// Describe opens a session, since nothing else shows whether the agent is logged in.
func (a *Agent) Describe(ctx context.Context) (agent.Info, error) {
	if info := a.info.Load(); info != nil {
		return *info, nil
	}
	if _, err := a.command(); err != nil {
		return agent.Info{}, err
	}
	info := agent.Info{Name: "acp", Confines: true, Online: true, Custom: true}
	trial := agent.Trial{Confiner: a.options.Confiner, Policy: a.options.Policy, ScratchDir: a.options.ScratchDir}
	err := trial.Run(ctx, func(spec agent.Spec) error {
		t, err := a.open(ctx, spec)
		if err != nil {
			return err
		}
		defer t.Close()
		s := t.waiting.Load()
		info.Provider, info.Version, info.Default.Name = s.name, s.version, s.selected(sdk.SessionConfigOptionCategoryModel)
		return nil
	})
	if fault, ok := errors.AsType[*agent.Fault](err); ok {
		return agent.Info{}, problem.New(problem.Broken, "%w", fault).Then(strings.Join(a.options.Command, " "), chooseAgent)
	}
	if err != nil {
		return agent.Info{}, err
	}
	a.info.Store(&info)
	return info, nil
}

// Open starts the agent, which then waits for the thread's first turn.
func (a *Agent) Open(ctx context.Context, spec agent.Spec) (agent.Thread, error) {
	if len(spec.Integrations) > 0 {
		return nil, &agent.Fault{Kind: agent.Integration, Message: fmt.Sprintf(
			"only Codex can provide the integrations %s: use --backend app-server", strings.Join(spec.Integrations, ", "))}
	}
	t, err := a.open(ctx, spec)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Close ends every process that the backend started.
func (a *Agent) Close() error {
	a.end()
	a.running.Wait()
	return nil
}

// command resolves the program from belay's directory, so that a relative name
// never finds a file in a worktree.
func (a *Agent) command() ([]string, error) {
	if len(a.options.Command) == 0 {
		return nil, problem.New(problem.Usage, "the acp backend needs the command that starts an agent").Then(chooseAgent)
	}
	path, err := proc.LookPath(a.options.Command[0])
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, problem.New(problem.Broken, "the acp setting names %q, which is not a program that can run", a.options.Command[0]).
			Then(chooseAgent)
	}
	return append([]string{path}, a.options.Command[1:]...), nil
}
