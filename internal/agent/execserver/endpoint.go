package execserver

import (
	"crypto/rand"
	"errors"
	"sync"

	"belay/internal/sandbox"
)

var errClosed = errors.New("the agent's sandbox has been closed")

// Sandbox says how to run a thread's exec-server.
type Sandbox struct {
	Codex    sandbox.Codex
	Confiner sandbox.Confiner
	Policy   sandbox.Policy // already prepared
	// HideSkills has Codex find no skill in the worktree. Commands still see the files.
	HideSkills bool
}

// Endpoint is the address of one thread's sandbox. The address stays the same
// while the sandbox is started for each turn and stopped after it.
type Endpoint struct {
	bridge  *Bridge
	path    string
	sandbox Sandbox

	mu      sync.Mutex
	process *Process // the latest, which may have ended
	closed  bool
}

// NewEndpoint starts nothing. The caller must close the endpoint.
func (b *Bridge) NewEndpoint(s Sandbox) *Endpoint {
	e := &Endpoint{bridge: b, path: "/" + rand.Text(), sandbox: s}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endpoints[e.path] = e
	return e
}

// URL is where Codex finds the exec-server. It is a secret.
func (e *Endpoint) URL() string { return "ws://" + e.bridge.address + e.path }

// Start returns the running exec-server, and starts one if there is none. It
// does not wait for the server to be ready.
func (e *Endpoint) Start() (*Process, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed || e.bridge.life.Err() != nil {
		return nil, errClosed
	}
	if e.process != nil && e.process.life.Err() == nil {
		return e.process, nil
	}
	e.process.stop() // Two sandboxes must never share a scratch directory.
	p, err := startProcess(e.bridge.life, e.sandbox)
	e.process = p
	return p, err
}

// Stop returns once no process of the sandbox is left.
func (e *Endpoint) Stop() { e.current().stop() }

// Close stops the sandbox for good. It may be called more than once.
func (e *Endpoint) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.Stop()
	e.bridge.mu.Lock()
	defer e.bridge.mu.Unlock()
	delete(e.bridge.endpoints, e.path)
}

// current is the latest process. It is nil if there has been none, or if e is nil.
func (e *Endpoint) current() *Process {
	if e == nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.process
}
