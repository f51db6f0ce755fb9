package codex

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/problem"
	"belay/internal/reap"
)

// opened is Codex's account of the thread that it loaded.
type opened struct {
	Thread                  struct{ ID string }
	Model, Cwd              string
	ApprovalPolicy          string
	Sandbox                 struct{ Type string }
	ActivePermissionProfile struct{ ID string }
}

// Open starts or resumes a thread.
func (s *Server) Open(ctx context.Context, spec agent.Spec) (agent.Thread, error) {
	if !filepath.IsAbs(spec.Sandbox.Dir) {
		return nil, fmt.Errorf("an agent's directory must be absolute, not %q", spec.Sandbox.Dir)
	}
	if err := spec.Sandbox.Prepare(); err != nil {
		return nil, err
	}
	c, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	// Codex loads the thread even if the caller gives up, and it must then be unloaded.
	var t *thread
	done := make(chan error, 1)
	go func() {
		var err error
		t, err = c.open(context.WithoutCancel(ctx), spec)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return t, nil
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				t.Close()
			}
		}()
		return nil, context.Cause(ctx)
	}
}

func (c *conn) open(ctx context.Context, spec agent.Spec) (*thread, error) {
	user, err := c.userSettings(ctx)
	if err != nil {
		return nil, err
	}
	mark := reap.NewMark()
	spec.Sandbox.Env = append(slices.Clip(spec.Sandbox.Env), mark)
	params, err := newThreadParams(spec, user)
	if err != nil {
		return nil, err
	}
	// A thread that is given its place at the start, and not only with each turn,
	// costs one more sandboxed search for skills. An injected prompt needs that,
	// or Codex would describe the place after it.
	injects := spec.Isolated && c.mayFindSkills(ctx, spec)
	if !injects {
		params.Places = []place{}
	}
	reply, err := c.load(ctx, spec, params)
	if r, ok := errors.AsType[*refusal](err); ok {
		if _, cause, ok := strings.Cut(r.Message, "required MCP servers failed to initialize: "); ok {
			return nil, &agent.Fault{Kind: agent.Integration, Message: "a required MCP server did not start: " + Brief(cause)}
		}
	}
	if err != nil {
		return nil, broken("start an agent", err)
	}
	t := c.newThread(reply, injects)
	t.mark = mark
	if err = reply.confirms(spec, params); err == nil {
		err = t.require(ctx, spec.Integrations)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (c *conn) load(ctx context.Context, spec agent.Spec, params threadParams) (reply opened, err error) {
	if spec.Resume != "" && c.awaitUnload(spec.Resume) {
		resume := params
		resume.ThreadID, resume.ExcludeTurns, resume.Places = spec.Resume, true, nil
		err = c.call(ctx, "thread/resume", resume, &reply)
		// A thread that is gone, damaged or held by another process is replaced.
		if r, ok := errors.AsType[*refusal](err); !ok || strings.Contains(r.Message, "required MCP servers") {
			return reply, err
		}
	}
	params.Ephemeral = !spec.Keep
	err = c.call(ctx, "thread/start", params, &reply)
	return reply, err
}

// awaitUnload reports whether the thread is out of this process. Resuming one
// that is still loaded would keep its old directory and sandbox.
func (c *conn) awaitUnload(id string) bool {
	c.mu.Lock()
	m := c.members[id]
	closed := m != nil && m.thread.closed
	c.mu.Unlock()
	if !closed {
		return m == nil
	}
	select {
	case <-m.unloaded:
		return true
	case <-c.dead:
	case <-time.After(settleLimit):
	}
	return false
}

// confirms checks the echo, because Codex ignores what it does not know.
func (o opened) confirms(spec agent.Spec, asked threadParams) error {
	policy := spec.Sandbox
	confined := o.Sandbox.Type == "readOnly" || o.Sandbox.Type == "workspaceWrite" && policy.Write
	_, sameDir := asked.Config.Projects[o.Cwd]
	if (confined || policy.Off) && o.ActivePermissionProfile.ID == asked.Permissions && o.ApprovalPolicy == asked.Approval &&
		(sameDir || o.Cwd == filepath.Clean(asked.Cwd)) {
		return nil
	}
	return problem.New(problem.Broken, "Codex did not apply belay's sandbox: it reports sandbox %q, profile %q and approvals %q in %q",
		o.Sandbox.Type, o.ActivePermissionProfile.ID, o.ApprovalPolicy, o.Cwd).Then("npm install -g @openai/codex", "belay doctor")
}
