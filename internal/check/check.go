// Package check runs shell commands in a sandbox and keeps what they print.
package check

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"slices"
	"time"

	"belay/internal/problem"
	"belay/internal/proc"
	"belay/internal/redact"
	"belay/internal/sandbox"
	"belay/internal/text"
)

// Request is a command and where to run it.
type Request struct {
	Command  string
	Timeout  time.Duration // 0: none
	Confiner sandbox.Confiner
	Sandbox  sandbox.Policy // already prepared
	Log      string         // the file for its output; "" keeps none
	Redact   *redact.Redactor
	Output   io.Writer // if not nil, it also gets all of the output, redacted and without colours
}

// Result is how a command ended.
type Result struct {
	Exit      int // -1 after a timeout
	TimedOut  bool
	Started   time.Time
	Duration  time.Duration
	Tail      string // a few KB of redacted output: the end, and the first failures before it
	Digest    string // the SHA-256 of the log file, in hex
	Sandboxed bool
}

// Passed reports whether the command ended in time and with success.
func (r Result) Passed() bool { return r.Exit == 0 && !r.TimedOut }

var errTimeout = errors.New("timed out")

// Run runs a command. An error means that it could not be run, never that it failed.
func Run(ctx context.Context, req Request) (Result, error) {
	shell, err := shellCommand(req.Command)
	if err != nil {
		return Result{}, err
	}
	log, err := createLog(req.Log)
	if err != nil {
		return Result{}, err
	}
	var kept io.Writer = log
	if req.Output != nil {
		kept = io.MultiWriter(log, req.Output)
	}
	redacted := req.Redact.Writer(kept)
	plain := &plainWriter{w: redacted}
	result, err := execute(ctx, append([]string{proc.Shell, "-c", announce, "sh"}, shell...), req, plain)
	_, _ = plain.Close(), redacted.Close() // The log remembers a failed write.
	if result.TimedOut {
		log.note("stopped after " + text.Duration(req.Timeout) + ", its time limit")
	}
	if err := log.Close(); err != nil {
		return Result{}, err
	}
	if err != nil {
		return Result{}, err
	}
	result.Tail, result.Digest = log.quote(result.Passed()), log.digest()
	return result, nil
}

//go:embed announce.sh
var announce string

// unattended tells programs that nobody is watching, so that they neither wait for keys nor print colours.
var unattended = []string{"CI=true", "NO_COLOR=1"}

func execute(ctx context.Context, args []string, req Request, output io.Writer) (Result, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &startMarker{w: output, failed: stop, started: func() {}}
	if req.Timeout > 0 {
		// The time limit is the command's, so it starts again once the sandbox is up.
		timer := time.AfterFunc(req.Timeout+time.Minute, func() { stop(errTimeout) })
		defer timer.Stop()
		out.started = func() { timer.Reset(req.Timeout) }
	}
	req.Sandbox.Env = slices.Concat(unattended, req.Sandbox.Env)
	start := time.Now()
	wait, err := req.Confiner.Start(running, req.Sandbox, sandbox.Command{Args: args, Stdout: out})
	if err == nil {
		err = wait()
	}
	result := Result{Started: start, Duration: time.Since(start), Sandboxed: req.Confiner.Name() != sandbox.Off}
	code, exited := proc.ExitCode(err)
	switch {
	case err != nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case !out.seen:
		return result, sandbox.NotStarted(err)
	case errors.Is(err, errTimeout):
		result.Exit, result.TimedOut = -1, true
	case exited && code < 0 && result.Sandboxed: // a signal inside the sandbox comes out as 128+n
		return result, problem.New(problem.Broken, "the sandbox was killed while it ran %s", text.Line(req.Command)).Then("belay resume")
	case exited:
		result.Exit = code
	default:
		return result, err
	}
	return result, nil
}

// startMarker takes off a command's output the byte by which announce.sh shows that the sandbox is up.
type startMarker struct {
	w       io.Writer
	seen    bool
	started func()
	failed  func(error)
}

func (a *startMarker) Write(p []byte) (int, error) {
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
