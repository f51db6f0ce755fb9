// Package execserver runs an agent's commands and patches in belay's sandbox.
//
// Codex can leave all of its commands and file operations to a `codex
// exec-server`, which it reaches over a WebSocket. This package starts that
// server inside a sandbox.Confiner, where it has only its standard streams, and
// relays between those and a WebSocket on the host's loopback.
package execserver

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// handshakeLimit is how long a client has to send its headers and its first message.
const handshakeLimit = time.Minute

// Bridge is one loopback listener for any number of endpoints. It is safe for concurrent use.
type Bridge struct {
	token   string
	address string
	server  *http.Server
	life    context.Context // ends when the bridge is closed
	end     context.CancelFunc

	mu        sync.Mutex
	endpoints map[string]*Endpoint // by the path of their URL
}

// Listen opens a bridge whose clients must send token as a bearer token. With
// an empty token, the only credential is the random path of an endpoint's URL.
func Listen(token string) (*Bridge, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback for Codex's commands: %w", err)
	}
	b := &Bridge{token: token, address: listener.Addr().String(), endpoints: map[string]*Endpoint{}}
	b.life, b.end = context.WithCancel(context.Background())
	b.server = &http.Server{Handler: http.HandlerFunc(b.serve), ReadHeaderTimeout: handshakeLimit}
	go func() { _ = b.server.Serve(withQuickAcks(listener)) }() // Serve always ends with an error.
	return b, nil
}

// Token is the bearer token that clients must send.
func (b *Bridge) Token() string { return b.token }

// Close returns once every endpoint's sandbox has ended.
func (b *Bridge) Close() {
	b.end()
	_ = b.server.Close()
	b.mu.Lock()
	endpoints := b.endpoints
	b.endpoints = map[string]*Endpoint{}
	b.mu.Unlock()
	for _, endpoint := range endpoints {
		endpoint.Close()
	}
}

func (b *Bridge) serve(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	endpoint := b.endpoints[r.URL.Path]
	b.mu.Unlock()
	authorized := endpoint != nil
	if b.token != "" {
		authorized = subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+b.token)) == 1
	}
	if !authorized {
		http.Error(w, "unauthorized", http.StatusUnauthorized)
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered the request.
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxMessage)

	ctx, cancel := context.WithTimeout(b.life, handshakeLimit)
	defer cancel()
	_, first, err := socket.Read(ctx)
	if err != nil {
		return
	}
	hello := parseRequest(first)
	if p := endpoint.current(); p != nil && p.claim(hello.resumesSession()) {
		p.relay(socket, first)
		return
	}
	// Codex redials a closed connection ten times a second, unless it is told in
	// the protocol's own terms that its session is gone.
	_ = socket.Write(ctx, websocket.MessageText, hello.refuse(codeInvalidRequest, "the sandbox has ended"))
}
