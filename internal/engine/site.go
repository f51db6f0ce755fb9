package engine

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/agent"
	"belay/internal/check"
	"belay/internal/config"
	"belay/internal/detect"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/redact"
	"belay/internal/run"
	"belay/internal/sandbox"
	"belay/internal/text"
	"belay/internal/workspace"
)

// defaultTimeout bounds a check that names no timeout, and a setup command.
const defaultTimeout = 30 * time.Minute

// site prepares worktrees and runs commands in them, under one set of terms.
type site struct {
	*Engine
	base     string
	setup    []string
	copied   []string
	sandbox  config.Sandbox
	logs     string // the directory for output; "" keeps none
	redactor *redact.Redactor
	known    sync.Map // commit to *facts
}

func (e *Engine) newSite(c run.Contract, logs string) *site {
	return &site{Engine: e, base: c.Base, setup: c.Setup, copied: c.Copy, sandbox: c.Sandbox, logs: logs, redactor: e.redactor(c)}
}

// facts are what a worktree at a commit depends on.
type facts struct {
	setup  string // changes when setup must run again
	skills []string
}

func (s *site) facts(ctx context.Context, commit string) (*facts, error) {
	if f, ok := s.known.Load(commit); ok {
		return f.(*facts), nil
	}
	locks, skills, err := s.notableAt(ctx, s.base, commit)
	if err != nil {
		return nil, err
	}
	if len(s.setup) == 0 {
		locks = nil
	}
	f := &facts{skills: skills, setup: run.Digest(struct {
		Setup, Copy []string
		Locks       map[string]string
		Sandbox     config.Sandbox
	}{s.setup, s.copied, locks, s.sandbox})}
	s.known.Store(commit, f)
	return f, nil
}

// policy confines commands to a worktree.
func (s *site) policy(w *workspace.Worktree, kind workspace.Kind, write bool) sandbox.Policy {
	return sandbox.Policy{Sandbox: s.sandbox, Dir: w.Dir, Temp: w.Temp, Cache: s.pool.Cache(kind), Write: write, Hide: s.hidden(), Env: w.Env()}
}

// setupError is a setup command that failed.
type setupError struct{ result run.CheckResult }

func (e *setupError) Error() string {
	return "setup did not work: " + e.result.Fault() + "\n" + strings.TrimSpace(text.Block(e.result.Tail)) +
		"\nMend the cause, or change `setup` in belay.toml; `setup = []` runs none."
}

// furnish resets a worktree to head, with the files of a commit or tree, and
// gives it the copied files and what setup makes. With once, what setup makes
// is good for those files alone.
func (s *site) furnish(ctx context.Context, who string, w *workspace.Worktree, kind workspace.Kind, head, files string, once bool) error {
	if err := w.Advance(ctx, head, files); err != nil {
		return err
	}
	provision := workspace.Provision{Copy: s.copied}
	if len(s.setup) > 0 {
		if files == "" {
			files = head
		}
		f, err := s.facts(ctx, files)
		if err != nil {
			return err
		}
		provision.Key, provision.Portable = f.setup, func(name string) bool { return !once && detect.IsDependency(name) }
		provision.Setup = func(ctx context.Context) error { return s.runSetup(ctx, who, kind, s.policy(w, kind, true)) }
	}
	return w.Provide(ctx, provision)
}

func (s *site) runSetup(ctx context.Context, who string, kind workspace.Kind, policy sandbox.Policy) error {
	policy.Network = true
	where := ""
	if kind == workspace.Clean {
		where = "(for checks) " // else it reads as the worker's setup running twice
	}
	for _, command := range s.setup {
		s.tell(Update{Agent: who, Activity: agent.Activity{Kind: Setup, Text: where + command}})
		result, err := s.command(ctx, "setup", plan.Check{Run: command}, policy)
		if err != nil {
			return err
		}
		if !result.Passed {
			return problem.New(problem.Broken, "%w", &setupError{result})
		}
	}
	return nil
}

// command runs a check or a setup command. An error means that it could not run.
func (s *site) command(ctx context.Context, kind string, c plan.Check, policy sandbox.Policy) (run.CheckResult, error) {
	runner, err := s.runner(s.sandbox)
	if err != nil {
		return run.CheckResult{}, err
	}
	request := check.Request{Command: c.Run, Timeout: defaultTimeout, Sandbox: policy, Redact: s.redactor}
	if c.Timeout > 0 {
		request.Timeout = time.Duration(c.Timeout) * time.Second
	}
	var log string
	if s.logs != "" {
		log = logName(kind, ".log")
		request.Log = filepath.Join(s.logs, log)
	}
	got, err := runner.Run(ctx, request)
	result := run.CheckResult{
		Command: c.Run, Passed: got.Passed(), Exit: got.Exit, TimedOut: got.TimedOut, Sandboxed: got.Sandboxed,
		Millis: got.Duration.Milliseconds(), Tail: got.Tail, Log: run.Log{File: log, SHA256: got.Digest},
	}
	if result.Passed {
		result.Tail = lastBytes(result.Tail, passedTail)
	}
	return result, err
}

// passedTail is how much of a passing check's output the journal keeps. The log has it all.
const passedTail = 600

func lastBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	tail := strings.ToValidUTF8(s[len(s)-n:], "")
	if _, lines, _ := strings.Cut(tail, "\n"); strings.TrimSpace(lines) != "" {
		tail = lines
	}
	return "[…]\n" + tail
}

func logName(kind, extension string) string {
	return text.Slug(kind, 60) + "-" + strings.ToLower(rand.Text()[:10]) + extension
}
