// Package codex runs every agent of a process on one `codex app-server`.
// docs/codex-notes.md lists the behaviours of Codex that it depends on.
package codex

import (
	"context"
	"errors"
	"sync"

	"belay/internal/agent"
	"belay/internal/sandbox"
)

// Options configures a Server.
type Options struct {
	Codex   sandbox.Codex
	Version string // belay's own
}

// Server is an agent.Backend.
type Server struct {
	options Options
	hashes  cached[map[string]string]

	mu     sync.Mutex
	conn   *conn
	closed bool
}

var _ agent.Backend = (*Server)(nil)

var errClosed = errors.New("the connection to Codex has been closed")

// New returns at once, and starts Codex in the background.
func New(options Options) *Server {
	return &Server{options: options, conn: launch(options)}
}

// connect waits until Codex is ready, starting it again if it has died.
func (s *Server) connect(ctx context.Context) (*conn, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil, errClosed
	}
	if s.conn.failure() != nil {
		s.conn = launch(s.options)
	}
	c := s.conn
	s.mu.Unlock()

	select {
	case <-c.ready:
		return c, nil
	case <-c.dead:
		return nil, c.failure()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Close ends Codex and everything that it started.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	c := s.conn
	s.mu.Unlock()
	c.shutDown()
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
