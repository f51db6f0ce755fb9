package acp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/sandbox"
)

// cancelGrace is how long an interrupted agent has to save its session.
const cancelGrace = 400 * time.Millisecond

type thread struct {
	agent *Agent
	spec  agent.Spec
	id    sdk.SessionId
	dir   string // where the agent starts: the worktree, or an empty directory

	waiting atomic.Pointer[session] // started by Open for the first turn
	briefed bool                    // the agent's session holds the instructions and history
	history []exchange
}

func (a *Agent) open(ctx context.Context, spec agent.Spec) (*thread, error) {
	t := &thread{agent: a, spec: spec, dir: spec.Sandbox.Dir, briefed: true}
	if id, ok := strings.CutSuffix(spec.Resume, place(t.dir)); ok {
		t.id = sdk.SessionId(id)
	}
	if !spec.Sandbox.Write {
		// Agents load instructions and run plugins from where they start, and
		// OpenCode has no switch that stops all of that.
		dir, err := emptyDir()
		if err != nil {
			return nil, fmt.Errorf("cannot make a directory for the agent: %w", err)
		}
		t.dir, t.id = dir, ""
	}
	s, err := t.connect(ctx)
	if err != nil {
		t.Close()
		return nil, err
	}
	t.waiting.Store(s)
	return t, nil
}

// emptyDir avoids the system's temporary directory, which others can write.
func emptyDir() (string, error) {
	if err := os.MkdirAll(sandbox.OwnDir(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(sandbox.OwnDir(), "acp-")
}

func (t *thread) ID() string { return string(t.id) + place(t.dir) }

// place ties a thread to its directory. An agent that resumed the session
// elsewhere might go on editing the old worktree, which another step may now hold.
func place(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("@%x", sum[:6])
}

func (t *thread) elsewhere() bool { return t.dir != t.spec.Sandbox.Dir }

// connect starts the agent in the thread's session, or in a new one if the
// agent cannot take that up again.
func (t *thread) connect(ctx context.Context) (*session, error) {
	s, err := t.agent.start(t.spec, t.dir)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.stop)()
	var also []string
	if t.elsewhere() && !t.spec.Isolated {
		also = []string{t.spec.Sandbox.Dir} // an agent may take skills from here
	}
	if err := s.begin(ctx, t.agent.options.Version, t.id, t.dir, also); err != nil {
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
	if t.elsewhere() {
		_ = os.RemoveAll(t.dir) // what is left is an empty directory in the cache
	}
}
