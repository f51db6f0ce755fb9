// Package scripted is a model that follows a script. It serves the Responses
// API on loopback, so that the real Codex runs with no account or network.
package scripted

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed config.toml
var configTemplate string

// Server is a running scripted model.
type Server struct {
	script  func(Request) Reply
	address string
	http    *http.Server
	serial  atomic.Int64

	mu        sync.Mutex
	recording bool
	requests  []Request
	threads   map[string]*position
}

// position is how far a thread has got.
type position struct {
	turnID     string
	turn, step int
}

// Start serves script, which is called concurrently, once per model request.
func Start(script func(Request) Reply) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := &Server{script: script, address: listener.Addr().String(), threads: map[string]*position{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/responses", s.respond)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Config is a Codex config.toml that keeps Codex on this server. It ends inside
// a table: put more top-level keys before it, and more tables after it.
func (s *Server) Config() string {
	return strings.ReplaceAll(configTemplate, "ADDRESS", s.address)
}

// WriteHome makes dir a CODEX_HOME that uses this server.
func (s *Server) WriteHome(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.toml"), []byte(s.Config()), 0o600)
}

// Record keeps every later request for Requests.
func (s *Server) Record() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recording = true
}

// Requests gives what was recorded, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := parseRequest(r.Header, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.number(&request)
	reply := s.script(request)
	if reply.wait(r.Context()) {
		reply.write(w, request, s.serial.Add(1))
	}
}

// number gives a request its position within its thread, and records it.
func (s *Server) number(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := s.threads[r.Thread]
	switch {
	case at == nil:
		at = &position{turnID: r.TurnID}
		s.threads[r.Thread] = at
	case at.turnID != r.TurnID:
		*at = position{turnID: r.TurnID, turn: at.turn + 1}
	}
	r.Turn, r.Step = at.turn, at.step
	if r.Kind != "compaction" {
		at.step++
	}
	if s.recording {
		s.requests = append(s.requests, *r)
	}
}
