package codexexec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/agent/execserver"
)

const deleteLimit = 10 * time.Second

type thread struct {
	runner   *Runner
	spec     agent.Spec
	endpoint *execserver.Endpoint
	total    *agent.Tokens // Codex's last count for the thread; nil if another process saw it

	mu sync.Mutex
	id string
}

// Open starts no agent, so a new thread has no ID until its first turn begins.
func (r *Runner) Open(ctx context.Context, spec agent.Spec) (agent.Thread, error) {
	if spec.Confiner == nil {
		return nil, errors.New("an agent needs a confiner")
	}
	if _, err := r.Describe(ctx); err != nil { // It refuses a Codex that is too old.
		return nil, err
	}
	user, err := r.threadSettings(spec)
	if err != nil {
		return nil, err
	}
	bridge, err := r.bridge()
	if err != nil {
		return nil, err
	}
	t := &thread{runner: r, spec: spec, endpoint: bridge.NewEndpoint(codex.ThreadSandbox(r.options.Codex, spec, user))}
	if stored(spec.Resume) {
		t.id = spec.Resume
	} else {
		t.total = &agent.Tokens{}
	}
	return t, nil
}

func (t *thread) ID() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.id
}

func (t *thread) setID(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.id = id
}

func (t *thread) Turn(ctx context.Context, turn agent.Turn) (string, error) {
	if turn.Handoff != nil {
		return "", &agent.Fault{Kind: agent.Rejected, Message: "the exec backend cannot do prewalk: use --backend app-server"}
	}
	t.runner.running.Add(1)
	defer t.runner.running.Done()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.runner.life, func() { cancel(context.Cause(t.runner.life)) })()

	// Codex would go back to its default model on each resume.
	t.spec.Model.Name, t.spec.Model.Effort = cmp.Or(turn.Model.Name, t.spec.Model.Name), cmp.Or(turn.Model.Effort, t.spec.Model.Effort)
	user, err := t.runner.threadSettings(t.spec)
	if err != nil {
		return "", err
	}
	call := newInvocation(t.spec, user)
	if turn.Schema != nil {
		path, err := writeSchema(turn.Schema)
		defer os.Remove(path)
		if err != nil {
			return "", fmt.Errorf("write the answer's schema for Codex: %w", err)
		}
		call.args = append(call.args, "--output-schema", path)
	}
	if stored(t.ID()) {
		call.args, call.preamble = append(call.args, "resume", t.ID()), ""
	} else {
		t.total = &agent.Tokens{}
	}
	return t.run(ctx, call, turn)
}

func writeSchema(schema []byte) (path string, err error) {
	file, err := os.CreateTemp("", "belay-schema-*.json")
	if err != nil {
		return "", err
	}
	_, err = file.Write(schema)
	return file.Name(), cmp.Or(err, file.Close())
}

// Close deletes a thread that is not to be kept. Every thread is stored
// meanwhile, since that is how one process hands it to the next.
func (t *thread) Close() {
	t.endpoint.Close()
	id := t.ID()
	if t.spec.Keep || id == t.spec.Resume || !stored(id) {
		return
	}
	t.runner.running.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), deleteLimit)
		defer cancel()
		_, _ = t.runner.ask(ctx, "delete", "--force", id) // at worst it stays in Codex's history
	})
}

// model is the name under which usage is counted, since exec's events have none.
func (t *thread) model() string {
	if info := t.runner.info.Load(); info != nil {
		return cmp.Or(t.spec.Model.Name, info.Default.Name)
	}
	return t.spec.Model.Name
}
