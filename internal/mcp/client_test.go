//go:build linux

package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/run"
)

// The two ways in which a question travels.
const (
	inCall    = "2025-06-18"
	roundTrip = "2026-07-28"
)

// user answers a question.
type user func(message string) *sdk.ElicitResult

func agrees(string) *sdk.ElicitResult {
	return answer(`{"action":"accept","content":{"approve":true}}`)
}

func answer(data string) (result *sdk.ElicitResult) {
	if err := json.Unmarshal([]byte(data), &result); err != nil {
		panic(err)
	}
	return result
}

// client is connected to a belay mcp process.
type client struct {
	*world
	session *sdk.ClientSession
	server  *exec.Cmd
	mu      sync.Mutex
	asked   []string
}

// connect starts a server in dir. With no user, the client cannot ask.
func (w *world) connect(dir, version string, u user) *client {
	c := &client{world: w, server: w.command("belay", "mcp")}
	c.server.Dir, c.server.Stderr = dir, os.Stderr
	options := &sdk.ClientOptions{}
	if u != nil {
		options.ElicitationHandler = func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			c.mu.Lock()
			c.asked = append(c.asked, req.Params.Message)
			c.mu.Unlock()
			return u(req.Params.Message), nil
		}
	}
	var err error
	c.session, err = sdk.NewClient(&sdk.Implementation{Name: "test"}, options).
		Connect(w.Context(), &sdk.CommandTransport{Command: c.server}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	w.must(err)
	w.Cleanup(func() { _ = c.session.Close() })
	return c
}

func (c *client) lastAsked() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[len(c.asked)-1]
}

func (c *client) raw(tool, args string) *sdk.CallToolResult {
	c.Helper()
	result, err := c.session.CallTool(c.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	c.must(err)
	return result
}

func (c *client) reply(tool, args string, wantError bool) string {
	c.Helper()
	result := c.raw(tool, args)
	said := result.Content[0].(*sdk.TextContent).Text
	if result.IsError != wantError {
		c.Fatalf("%s %s gave %s", tool, args, said)
	}
	return said
}

func (c *client) text(tool, args string) string {
	c.Helper()
	return c.reply(tool, args, false)
}

func (c *client) fails(tool, args string) string {
	c.Helper()
	return c.reply(tool, args, true)
}

type status struct {
	run.Status
	Seq         int
	Watch, Plan string
	More        string
	Counts      map[string]int `json:"agent_counts"`
	NextAgents  int            `json:"next_agents_offset"`
}

func (c *client) call(tool, args string) status {
	c.Helper()
	return decode[status](c, c.text(tool, args))
}

// settles waits until the latest run has stopped, in the state wanted.
func (c *client) settles(want run.State) status {
	c.Helper()
	for {
		if s := c.call("belay_status", `{"wait":60}`); s.State == want {
			return s
		} else if s.State != run.StateRunning {
			c.Fatalf("the run is %s, not %s: %s", s.State, want, s.Reason)
		}
	}
}
