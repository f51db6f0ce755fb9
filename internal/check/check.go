// Package check runs shell commands in Codex's sandbox and keeps what they print.
package check

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/reap"
	"belay/internal/redact"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// Runner runs checks and setup commands. It is safe for concurrent use.
type Runner struct {
	Codex sandbox.Codex
}

// Request is a command and where to run it.
type Request struct {
	Command string
	Timeout time.Duration // 0: none
	Sandbox sandbox.Policy
	Log     string // the file for its output; "" keeps none
	Redact  *redact.Redactor
}

// Result is how a command ended.
type Result struct {
	Exit      int // -1 after a timeout
	TimedOut  bool
	Duration  time.Duration
	Tail      string // a few KB of redacted output: the end, and the first failures before it
	Digest    string // the SHA-256 of the log file, in hex
	Sandboxed bool
}

// Passed reports whether the command ended in time and with success.
func (r Result) Passed() bool { return r.Exit == 0 && !r.TimedOut }

var errTimeout = errors.New("timed out")

// Run runs a command. An error means that it could not be run, never that it failed.
func (r Runner) Run(ctx context.Context, req Request) (Result, error) {
	cmd, err := r.command(req)
	if err != nil {
		return Result{}, err
	}
	log, err := createLog(req.Log)
	if err != nil {
		return Result{}, err
	}
	redacted := req.Redact.Writer(log)
	result, err := execute(ctx, cmd, req, redacted)
	_ = redacted.Close() // the log remembers a failed write
	if result.TimedOut {
		log.note("stopped after " + text.Duration(req.Timeout) + ", its time limit")
	}
	if err := log.Close(); err != nil {
		return Result{}, err
	}
	if err != nil {
		return Result{}, err
	}
	result.Tail, result.Digest = log.excerpt.String(), log.digest()
	return result, nil
}

//go:embed announce.sh
var announce string

func (r Runner) command(req Request) (proc.Cmd, error) {
	policy := req.Sandbox
	if err := policy.Prepare(); err != nil {
		return proc.Cmd{}, err
	}
	shell, err := shell()
	if err != nil {
		return proc.Cmd{}, err
	}
	args := append(append([]string{proc.Shell, "-c", announce, "sh"}, shell...), req.Command)
	if policy.Off {
		return proc.Cmd{Args: args, Dir: policy.Dir, Env: policy.Environ(), Guard: true}, nil
	}
	return r.Codex.Confine(policy, args...)
}

// shell prefers bash, whose syntax people type and plans accept.
func shell() ([]string, error) {
	if bash, err := proc.LookPath("bash"); err == nil {
		return []string{bash, "--norc", "-c"}, nil // over SSH it would read ~/.bashrc
	}
	sh, err := proc.LookPath(proc.Shell)
	if err != nil {
		return nil, problem.New(problem.Broken, "checks need a shell, and there is no bash or sh on PATH").Then("belay doctor")
	}
	return []string{sh, "-c"}, nil
}

func execute(ctx context.Context, cmd proc.Cmd, req Request, output io.Writer) (Result, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &announced{w: output, failed: stop, started: func() {}}
	if req.Timeout > 0 {
		// The time limit is the command's, so it starts again once the sandbox is up.
		timer := time.AfterFunc(req.Timeout+time.Minute, func() { stop(errTimeout) })
		defer timer.Stop()
		out.started = func() { timer.Reset(req.Timeout) }
	}
	cmd.Stdout = out
	start := time.Now()
	err := reap.Run(running, cmd)
	result := Result{Duration: time.Since(start), Sandboxed: !req.Sandbox.Off}
	code, exited := proc.ExitCode(err)
	switch {
	case err != nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case !out.seen:
		return result, notStarted(req, err)
	case errors.Is(err, errTimeout):
		result.Exit, result.TimedOut = -1, true
	case exited && code < 0 && result.Sandboxed: // a signal inside the sandbox comes out as 128+n
		return result, problem.New(problem.Broken, "Codex's sandbox was killed while it ran %s", text.Line(req.Command)).Then("belay resume")
	case exited:
		result.Exit = code
	default:
		return result, err
	}
	return result, nil
}

func notStarted(req Request, err error) error {
	cause := "it ended without running the command"
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr != "" {
		cause = exit.Stderr
	} else if err != nil {
		cause = err.Error()
	}
	cause = text.Clip(text.Line(req.Redact.String(cause)), 600)
	if req.Sandbox.Off {
		return fmt.Errorf("cannot run %s: %s", text.Line(req.Command), cause)
	}
	if strings.Contains(cause, "namespace") || strings.Contains(cause, "uid map") || strings.Contains(cause, "RTM_NEWADDR") {
		cause += ". It needs unprivileged user namespaces, which containers and AppArmor often forbid"
	}
	return sandboxProblem("cannot start: " + cause)
}

func sandboxProblem(what string) error {
	return problem.New(problem.Broken, "Codex's sandbox %s", what).
		Then("belay doctor", "belay config set sandbox.off true   (only on a machine that is itself a sandbox)")
}

// announced takes the announcing byte off a command's output.
type announced struct {
	w       io.Writer
	seen    bool
	started func()
	failed  func(error)
}

func (a *announced) Write(p []byte) (int, error) {
	rest := p
	if !a.seen && len(p) > 0 {
		a.seen, rest = true, p[1:]
		a.started()
	}
	if _, err := a.w.Write(rest); err != nil {
		a.failed(err)
		return 0, err
	}
	return len(p), nil
}
