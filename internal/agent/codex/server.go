// Package codex runs every agent of a process on one `codex app-server`, which
// has the login and leaves commands and patches to each thread's sandbox.
// README.md lists the behaviours of Codex that it depends on.
package codex

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"belay/internal/agent"
	"belay/internal/agent/execserver"
	"belay/internal/sandbox"
)

// Options configures a Server.
type Options struct {
	Codex   sandbox.Codex
	Version string // belay's own
	// Trial lets Describe find a managed policy that cannot work in this sandbox.
	// It is used only under such a policy. Without it, the first Open fails instead.
	Trial agent.Trial
}

// Server is an agent.Backend.
type Server struct {
	options Options
	hashes  cached[map[string]string]

	mu     sync.Mutex
	conns  map[connKind]*conn
	bridge *execserver.Bridge // nil until a thread needs it
	closed bool
}

// connKind says what an app-server process may do on the host.
type connKind int

const (
	// remoteOnly has no way to start a program on the host. Nearly all threads use it.
	remoteOnly connKind = iota
	// withIntegrations can start the user's MCP servers there. It is started only when needed.
	withIntegrations
)

var _ agent.Backend = (*Server)(nil)

var errClosed = errors.New("the connection to Codex has been closed")

// New returns at once, and starts Codex in the background.
func New(options Options) *Server {
	return &Server{options: options, conns: map[connKind]*conn{remoteOnly: launch(options, remoteOnly)}}
}

// connect waits until Codex is ready, starting it if it is not running.
func (s *Server) connect(ctx context.Context, kind connKind) (*conn, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errClosed
	}
	c := s.conns[kind]
	if c == nil || c.failure() != nil {
		c = launch(s.options, kind)
		s.conns[kind] = c
	}
	s.mu.Unlock()

	select {
	case <-c.ready:
		return c, nil
	case <-c.exited:
		return nil, c.failure()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// listen returns the bridge that all threads share.
func (s *Server) listen() (bridge *execserver.Bridge, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	if s.bridge == nil {
		s.bridge, err = execserver.Listen(rand.Text())
	}
	return s.bridge, err
}

// Close ends Codex, every sandbox, and everything that they started.
func (s *Server) Close() error {
	var all sync.WaitGroup
	s.mu.Lock()
	s.closed = true
	for _, c := range s.conns {
		all.Go(c.shutDown)
	}
	if s.bridge != nil {
		all.Go(s.bridge.Close)
	}
	s.mu.Unlock()
	all.Wait()
	return nil
}

// cached keeps a value that is costly to fetch. It never keeps a failure.
type cached[T any] struct {
	mu    sync.Mutex
	value *T
	stamp string
}

// get fetches the value again only if stamp has changed.
func (c *cached[T]) get(stamp string, fetch func() (T, error)) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.value == nil || c.stamp != stamp {
		value, err := fetch()
		if err != nil {
			return value, err
		}
		c.value, c.stamp = &value, stamp
	}
	return *c.value, nil
}
