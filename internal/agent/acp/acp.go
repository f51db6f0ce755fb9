// Package acp runs any agent that speaks the Agent Client Protocol. The
// protocol has no sandbox, so belay can refuse what an agent asks for but
// cannot stop what it does without asking.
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
)

const chooseAgent = "belay config set acp opencode acp"

// Options configure an Agent.
type Options struct {
	Command []string // starts the agent on stdio
	Version string   // belay's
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
	t, err := a.open(ctx, agent.Spec{Isolated: true})
	if fault, ok := errors.AsType[*agent.Fault](err); ok {
		return agent.Info{}, problem.New(problem.Broken, "%w", fault).Then(strings.Join(a.options.Command, " "), chooseAgent)
	}
	if err != nil {
		return agent.Info{}, err
	}
	defer t.Close()
	s := t.waiting.Load()
	info := agent.Info{Name: "acp", Provider: s.name, Version: s.version, Custom: true}
	info.Default.Name = s.selected(sdk.SessionConfigOptionCategoryModel)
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
