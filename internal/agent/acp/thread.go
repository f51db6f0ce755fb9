package acp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/fsutil"
	"belay/internal/sandbox"
)

// cancelGrace is how long an interrupted agent has to save its session.
const cancelGrace = 400 * time.Millisecond

// emptyDir is where a reader starts, relative to the sandbox's HOME.
const emptyDir = ".belay/empty"

type thread struct {
	agent  *Agent
	spec   agent.Spec
	args   []string
	policy sandbox.Policy // the spec's, with what the agent's own program needs
	id     sdk.SessionId
	dir    string // where the agent starts, as it sees it: the worktree, or an empty directory

	waiting atomic.Pointer[session] // started by Open for the first turn
	briefed bool                    // the agent's session holds the instructions and history
	history []exchange
}

func (a *Agent) open(ctx context.Context, spec agent.Spec) (_ *thread, err error) {
	t := &thread{agent: a, spec: spec, policy: spec.Sandbox, dir: spec.WorkDir(), briefed: true}
	if t.args, err = a.command(); err != nil {
		return nil, err
	}
	if spec.Isolated {
		// Agents load instructions and run plugins from where they start, and
		// OpenCode has no switch that stops all of that.
		if t.dir, err = makeEmptyDir(spec); err != nil {
			return nil, fmt.Errorf("make a directory for the agent: %w", err)
		}
	} else if id, ok := strings.CutSuffix(spec.Resume, t.idSuffix()); ok {
		t.id = sdk.SessionId(id)
	}
	readable, err := provideSettings(spec, t.args)
	if err != nil {
		return nil, err
	}
	env, err := agentVariables(spec)
	if err != nil {
		return nil, err
	}
	t.policy.Network = true // The program itself calls the model service.
	t.policy.Readable = slices.Concat(t.policy.Readable, readable)
	t.policy.Env = slices.Concat(t.policy.Env, env, []string{"PWD=" + t.dir})

	s, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	t.waiting.Store(s)
	return t, nil
}

// makeEmptyDir returns the directory's path as the agent sees it.
func makeEmptyDir(spec agent.Spec) (string, error) {
	home := spec.Sandbox.HomeWrites()
	if err := fsutil.MakeDirs(home, emptyDir); err != nil {
		return "", err
	}
	if spec.Confiner.Name() != sandbox.Off {
		home = spec.Confiner.Home(spec.Sandbox)
	}
	return filepath.Join(home, emptyDir), nil
}

func (t *thread) ID() string { return string(t.id) + t.idSuffix() }

// idSuffix ties a thread to its worktree. An agent that resumed the session
// elsewhere might go on editing the old worktree, which another step may now hold.
func (t *thread) idSuffix() string {
	sum := sha256.Sum256([]byte(t.spec.Sandbox.Dir))
	return fmt.Sprintf("@%x", sum[:6])
}

// connect starts the agent in the thread's session, or in a new one if the
// agent cannot take that up again.
func (t *thread) connect(ctx context.Context) (*session, error) {
	s, err := t.start()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.stop)()
	if err := s.begin(ctx, t.agent.options.Version, t.id, t.dir); err != nil {
		return nil, s.fail(ctx, err)
	}
	t.briefed = t.briefed && s.id == t.id
	t.id = s.id
	return s, nil
}

// Turn ends the agent's process too: the protocol has no other way to end the
// commands that an agent leaves running.
func (t *thread) Turn(ctx context.Context, turn agent.Turn) (string, error) {
	if turn.Handoff != nil {
		return "", &agent.Fault{Kind: agent.Rejected, Message: "the acp backend cannot do prewalk: use --backend app-server"}
	}
	s := t.waiting.Swap(nil)
	if s == nil {
		var err error
		if s, err = t.connect(ctx); err != nil {
			return "", err
		}
	}
	defer s.stop()
	defer context.AfterFunc(ctx, s.interrupt)()

	model := turn.Model
	if model.Name == "" && model.Effort == "" {
		model = t.spec.Model
	}
	if err := s.choose(ctx, model); err != nil {
		return "", s.fail(ctx, err)
	}
	prompt, err := t.prompt(turn)
	if err != nil {
		return "", err
	}
	answer, err := s.ask(ctx, prompt, turn.Observe)
	t.history = append(t.history, exchange{turn.Prompt, answer})
	if err != nil {
		return "", s.fail(ctx, err)
	}
	t.briefed = true
	if turn.Schema != nil {
		answer = unfence(answer)
	}
	return answer, nil
}

func (t *thread) Close() {
	if s := t.waiting.Swap(nil); s != nil {
		s.stop()
	}
}
