package codexexec

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/proc"
	"belay/internal/reap"
)

const deleteLimit = 10 * time.Second

type thread struct {
	runner *Runner
	spec   agent.Spec
	total  *agent.Tokens // Codex's last count for the thread; nil if another process saw it

	mu sync.Mutex
	id string
}

// Open starts no process, so a new thread has no ID until its first turn begins.
func (r *Runner) Open(_ context.Context, spec agent.Spec) (agent.Thread, error) {
	// Codex refuses patches in a directory that it reaches through a link.
	dir, err := filepath.EvalSymlinks(spec.Sandbox.Dir)
	if err != nil {
		return nil, err
	}
	spec.Sandbox.Dir = dir
	if err := spec.Sandbox.Prepare(); err != nil {
		return nil, err
	}
	if _, err := newInvocation(spec); err != nil {
		return nil, err
	}
	if stored(spec.Resume) {
		return &thread{runner: r, spec: spec, id: spec.Resume}, nil
	}
	return &thread{runner: r, spec: spec, total: &agent.Tokens{}}, nil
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
	call, err := newInvocation(t.spec)
	if err != nil {
		return "", err
	}
	if turn.Schema != nil {
		path, err := writeSchema(turn.Schema)
		defer os.Remove(path)
		if err != nil {
			return "", err
		}
		call.args = append(call.args, "--output-schema", path)
	}
	if stored(t.ID()) {
		call.args, call.preamble = append(call.args, "resume", t.ID()), ""
	} else {
		t.total = &agent.Tokens{}
	}
	cmd := t.runner.command(append(call.args, "-")...)
	cmd.Dir, cmd.Stdin = t.spec.Sandbox.Dir, strings.NewReader(call.preamble+turn.Prompt)

	s := &stream{thread: t, observe: turn.Observe}
	err = s.run(ctx, cmd)
	switch {
	case s.completed:
		return s.answer, nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	return "", s.failure(err)
}

// run returns once the process and all its commands are gone.
func (s *stream) run(ctx context.Context, cmd proc.Cmd) error {
	events, stdout := io.Pipe()
	cmd.Stdout = stdout
	wait, err := reap.Start(ctx, cmd)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		ended <- wait()
		_ = stdout.Close()
	}()
	err = s.read(events)
	_ = events.Close()
	return cmp.Or(err, <-ended)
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
