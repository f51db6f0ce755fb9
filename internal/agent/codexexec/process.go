package codexexec

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/agent/execserver"
	"belay/internal/proc"
	"belay/internal/reap"
)

// connectLimit is how long Codex may take to start and reach the sandbox. A test shortens it.
var connectLimit = time.Minute

// run carries out one `codex exec`, and returns once it and the sandbox are gone.
func (t *thread) run(ctx context.Context, call invocation, turn agent.Turn) (string, error) {
	process, err := t.endpoint.Start()
	if err != nil {
		return "", err
	}
	defer t.endpoint.Stop()
	// Codex would wait for ever on a sandbox that has died.
	ctx, release := process.Watch(ctx)
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	stdin, prompt, err := os.Pipe()
	if err != nil {
		return "", fmt.Errorf("make a pipe to Codex: %w", err)
	}
	defer prompt.Close()
	events, stdout := io.Pipe()
	cmd := t.command(call)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	wait, err := reap.Start(ctx, cmd)
	stdin.Close()
	if err != nil {
		return "", codex.CannotStart(err.Error())
	}
	go func() {
		if err := sendWhenConnected(ctx, process, prompt, call.preamble+turn.Prompt); err != nil {
			cancel(err)
		}
	}()
	ended := make(chan error, 1)
	go func() {
		ended <- wait()
		_ = stdout.Close()
	}()

	s := &stream{thread: t, observe: turn.Observe}
	err = s.read(events)
	_ = events.Close()
	err = cmp.Or(err, <-ended)
	switch {
	case s.completed && process.Err() == nil:
		return s.answer, nil
	case ctx.Err() != nil || process.Err() != nil:
		return "", cmp.Or(context.Cause(ctx), process.Err())
	}
	return "", s.failure(err)
}

// sendWhenConnected holds the prompt back until Codex has connected to the
// sandbox. A Codex that would run commands anywhere else never gets it.
func sendWhenConnected(ctx context.Context, process *execserver.Process, stdin io.WriteCloser, prompt string) error {
	select {
	case <-process.Connected():
	case <-ctx.Done():
		return nil
	case <-time.After(connectLimit):
		return codex.NotConnected()
	}
	_, _ = io.WriteString(stdin, prompt) // A broken pipe shows as the process's end.
	_ = stdin.Close()
	return nil
}

// command is the Codex process of a turn, which runs outside the sandbox.
func (t *thread) command(call invocation) proc.Cmd {
	cmd := t.runner.command(append(call.args, "-")...)
	cmd.Dir = string(filepath.Separator)
	// Codex runs git on the host in the thread's directory, whose files and .git the
	// agent may have written. That git must find no repository, and not be the agent's.
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	cmd.Env = append(cmd.Env, codex.ExecServerVariable+"="+t.endpoint.URL(),
		"GIT_DIR="+os.DevNull, "PATH="+strings.Join(path, string(os.PathListSeparator)))
	return cmd
}
