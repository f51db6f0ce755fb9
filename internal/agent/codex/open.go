package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/agent/execserver"
)

// threadParams starts or resumes a thread. The thread has no environment yet,
// and its directory on the host is the app-server's own empty one.
type threadParams struct {
	ThreadID     string        `json:"threadId,omitempty"`
	Ephemeral    bool          `json:"ephemeral,omitempty"`
	RawEvents    bool          `json:"experimentalRawEvents,omitempty"` // they show a tool call before it runs
	HistoryMode  string        `json:"historyMode,omitempty"`
	Cwd          string        `json:"cwd"`
	Environments []environment `json:"environments,omitzero"`
	Model        string        `json:"model,omitempty"`
	Approval     string        `json:"approvalPolicy"`
	Sandbox      string        `json:"sandbox"`
	Instructions string        `json:"developerInstructions"`
	Config       overrides     `json:"config"`
}

// loadedThread is Codex's reply to thread/start and thread/resume.
type loadedThread struct {
	Thread struct{ ID string }
	Model  string
}

// Open starts or resumes a thread, and starts its sandbox.
func (s *Server) Open(ctx context.Context, spec agent.Spec) (agent.Thread, error) {
	if spec.Confiner == nil || !filepath.IsAbs(spec.Sandbox.Dir) {
		return nil, fmt.Errorf("an agent needs a confiner and an absolute directory, not %q", spec.Sandbox.Dir)
	}
	kind := remoteOnly
	if len(spec.Integrations) > 0 {
		kind = withIntegrations
	}
	c, err := s.connect(ctx, kind)
	if err != nil {
		return nil, err
	}
	bridge, err := s.listen()
	if err != nil {
		return nil, err
	}
	if kind == remoteOnly { // The others spend their time waiting for MCP servers.
		select {
		case c.opening <- struct{}{}:
			defer func() { <-c.opening }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	t, err := c.open(ctx, bridge, spec)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (c *conn) open(ctx context.Context, bridge *execserver.Bridge, spec agent.Spec) (_ *thread, err error) {
	user, err := c.userSettings(ctx)
	if err != nil {
		return nil, err
	}
	params, err := c.newThreadParams(ctx, spec, spec.WorkDir(), user)
	if err != nil {
		return nil, err
	}
	inside := ThreadSandbox(c.options.Codex, spec, user)
	if len(spec.Integrations) > 0 {
		if err := c.allowIntegrations(ctx, spec, user, &params.Config); err != nil {
			return nil, err
		}
		inside.Policy.Readable = slices.Concat(inside.Policy.Readable, c.pluginDirs(params.Config))
	}
	t := c.newThread(spec, bridge.NewEndpoint(inside))
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	// The sandbox starts while Codex loads the thread.
	if _, err := t.endpoint.Start(); err != nil {
		return nil, err
	}
	var adding errgroup.Group
	adding.Go(func() error { return t.addEnvironment(ctx, bridge.Token()) })
	loadErr := t.load(ctx, params)
	if err := cmp.Or(adding.Wait(), loadErr); err != nil {
		return nil, err
	}
	if err := t.selectEnvironment(ctx); err != nil {
		return nil, err
	}
	return t, t.checkIntegrations(ctx, params.Config)
}

func (c *conn) newThreadParams(ctx context.Context, spec agent.Spec, dir string, user Settings) (threadParams, error) {
	requirements, err := c.checkUsable(ctx)
	if err != nil {
		return threadParams{}, err
	}
	config := newOverrides(spec, dir, user)
	config.Projects[c.dir] = untrusted
	return threadParams{
		Ephemeral: !spec.Keep, RawEvents: spec.Prewalk, Cwd: c.dir, Environments: []environment{},
		Model: spec.Model.Name, Approval: requirements.approvalPolicy(), Sandbox: "read-only",
		Instructions: instructions(spec, user), Config: config,
	}, nil
}

// load has Codex load the thread. Codex does that even if the caller gives up,
// so the reply is awaited in the background, and the thread then unloaded.
func (t *thread) load(ctx context.Context, params threadParams) error {
	done := make(chan error, 1)
	go func() {
		reply, err := t.conn.resumeOrStart(context.WithoutCancel(ctx), t.spec.Resume, params)
		if err == nil {
			t.locked(func() {
				t.id = reply.Thread.ID
				t.track(t.id, reply.Model)
				if t.closed {
					t.unloadMembers()
				}
			})
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		if r, ok := errors.AsType[*rpcError](err); ok {
			if fault := RequiredServerFault(r.Message); fault != nil {
				return fault
			}
		}
		return explainRefusal("start an agent", err)
	}
}

func (c *conn) resumeOrStart(ctx context.Context, id string, params threadParams) (reply loadedThread, err error) {
	if id != "" && c.awaitUnload(id) {
		// The reply has the thread's turns, which nothing reads. With excludeTurns, Codex would not say how many tokens they used.
		resume := params
		resume.ThreadID, resume.Ephemeral, resume.Environments = id, false, nil
		err = c.call(ctx, "thread/resume", resume, &reply)
		// A thread that is gone, damaged or held by another process is replaced.
		if r, ok := errors.AsType[*rpcError](err); !ok || strings.Contains(r.Message, "required MCP servers") {
			return reply, err
		}
	}
	// In its other mode Codex also indexes each item, for its own windows to page through, and the turn waits for that.
	params.HistoryMode = "legacy"
	err = c.call(ctx, "thread/start", params, &reply)
	if r, ok := errors.AsType[*rpcError](err); ok && strings.Contains(r.Message, params.HistoryMode) { // A later Codex may drop it.
		params.HistoryMode = ""
		err = c.call(ctx, "thread/start", params, &reply)
	}
	return reply, err
}

// awaitUnload reports whether the thread is out of this process. Resuming one
// that is still loaded would keep its old settings.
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
	case <-c.exited:
	case <-time.After(stopLimit):
	}
	return false
}
