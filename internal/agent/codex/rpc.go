package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strconv"
	"sync"
	"time"

	"belay/internal/agent"
)

// conn is one Codex process and the threads loaded in it.
type conn struct {
	options Options

	ready   chan struct{} // closed once dir, version and home are set
	dir     string        // the process's working directory, which is empty
	version string
	home    string

	exited chan struct{} // closed once err is set
	err    error

	closing   chan struct{}
	closeOnce sync.Once
	kill      context.CancelCauseFunc
	stderr    tail

	// opening admits a few Opens at a time. Each keeps two cores busy, so more at
	// once would only add sandboxes that wait, and hold memory meanwhile.
	opening chan struct{}

	writing  sync.Mutex
	requests io.Writer

	settings     cached[Settings]
	requirements cached[Requirements]
	info         cached[agent.Info]
	nests        cached[struct{}] // Codex's own sandbox has been seen to start inside belay's

	// mu also guards all threads. Nothing blocks while it is held, so that the
	// reader keeps up with Codex.
	mu               sync.Mutex
	lastID           int
	waiting          map[string]chan incoming
	members          map[string]*member
	unclaimed        map[string][]event // of threads whose owner is not known yet
	resetsAt         time.Time          // of the usage limit that is spent
	environments     int                // how many IDs have been made
	freeEnvironments []string           // the IDs that no open thread has
}

func newConn(options Options, kill context.CancelCauseFunc) *conn {
	return &conn{
		options: options, kill: kill, opening: make(chan struct{}, max(1, runtime.NumCPU()/2)),
		ready: make(chan struct{}), exited: make(chan struct{}), closing: make(chan struct{}),
		waiting: map[string]chan incoming{}, members: map[string]*member{}, unclaimed: map[string][]event{},
	}
}

type outgoing struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params any             `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}

// incoming is a reply (ID), a notification (Method) or a request (both).
type incoming struct {
	ID     json.RawMessage
	Method string
	Params event
	Result json.RawMessage
	Error  *rpcError
}

// rpcError is an error reply.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *rpcError) Error() string { return r.Message }

// Error codes.
const (
	codeBusy    = -32001
	codeUnknown = -32601
)

const busyPause = 20 * time.Millisecond

// failure is why the process ended, or nil while it runs.
func (c *conn) failure() error {
	if isClosed(c.exited) {
		return c.err
	}
	return nil
}

// call sends a request and decodes its reply into result, unless that is nil.
func (c *conn) call(ctx context.Context, method string, params, result any) error {
	start := time.Now()
	defer func() { slog.Debug("codex answered", "method", method, "took", time.Since(start)) }()
	for {
		var reply incoming
		select {
		case reply = <-c.send(method, params):
		case <-c.exited:
			return c.err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		switch {
		case reply.Error != nil && reply.Error.Code == codeBusy: // Codex's queue is full, and it did nothing
			time.Sleep(busyPause)
			continue
		case reply.Error != nil:
			return reply.Error
		case result == nil:
			return nil
		}
		if err := json.Unmarshal(reply.Result, result); err != nil {
			return fmt.Errorf("cannot read Codex's reply to %s: %w", method, err)
		}
		return nil
	}
}

// post sends a request whose reply does not matter. It is safe with mu held.
func (c *conn) post(method string, params any) {
	go func() { _ = c.call(context.Background(), method, params, nil) }()
}

func (c *conn) send(method string, params any) <-chan incoming {
	reply := make(chan incoming, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = reply
	c.mu.Unlock()
	go c.write(outgoing{ID: json.RawMessage(id), Method: method, Params: params})
	return reply
}

func (c *conn) write(message outgoing) {
	line, err := json.Marshal(message)
	if err != nil {
		c.dispatch(incoming{ID: message.ID, Error: &rpcError{Message: err.Error()}})
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.requests.Write(append(line, '\n')) // a broken pipe shows as the process's end
}

// receive handles one line from Codex.
func (c *conn) receive(line []byte) {
	var message incoming
	// All notifications share one type, so a field of another shape is skipped.
	// A line that is not JSON, such as a wrapper's banner, fills in nothing.
	_ = json.Unmarshal(line, &message)
	c.dispatch(message)
}

func (c *conn) dispatch(message incoming) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case message.Method != "" && message.ID != nil:
		go c.write(decline(message))
	case message.Method != "":
		message.Params.method = message.Method
		c.route(message.Params)
	case c.waiting[string(message.ID)] != nil:
		c.waiting[string(message.ID)] <- message
		delete(c.waiting, string(message.ID))
	}
}

// decline answers a request from Codex, which would otherwise wait for ever.
// Nobody is there to ask, and nothing may widen the sandbox.
func decline(request incoming) outgoing {
	reply := outgoing{ID: request.ID}
	switch request.Method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		reply.Result = json.RawMessage(`{"decision":"decline"}`)
	case "item/permissions/requestApproval":
		reply.Result = json.RawMessage(`{"permissions":{}}`)
	case "mcpServer/elicitation/request":
		reply.Result = json.RawMessage(`{"action":"decline"}`)
	case "item/tool/requestUserInput":
		reply.Result = json.RawMessage(`{"answers":{}}`)
	default:
		reply.Error = &rpcError{Code: codeUnknown, Message: "belay does not support " + request.Method}
	}
	return reply
}
