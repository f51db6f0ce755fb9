package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// Settings is the part of the user's Codex configuration that belay must know.
type Settings struct {
	Model        string `json:"model" toml:"model"`
	Effort       string `json:"model_reasoning_effort" toml:"model_reasoning_effort"`
	Provider     string `json:"model_provider" toml:"model_provider"`
	BaseURL      string `json:"openai_base_url" toml:"openai_base_url"`
	Instructions string `json:"developer_instructions" toml:"developer_instructions"`

	Servers map[string]mcpServer               `json:"mcp_servers" toml:"mcp_servers"`
	Plugins map[string]struct{}                `json:"plugins" toml:"plugins"`
	Apps    map[string]struct{ Enabled *bool } `json:"apps" toml:"-"`

	Skills []string `json:"-" toml:"-"` // as FindSkills gives them
}

type mcpServer struct {
	Command string `json:"command" toml:"command"`
	URL     string `json:"url" toml:"url"`
	Enabled bool   `json:"enabled" toml:"enabled"`
}

// ListedServer is an MCP server as `codex mcp list --json` gives it.
type ListedServer struct {
	Name      string
	Enabled   bool
	Transport struct{ Command, URL string }
}

// AddServers adds servers that are in none of the user's files.
func (s *Settings) AddServers(listed []ListedServer) {
	if s.Servers == nil {
		s.Servers = map[string]mcpServer{}
	}
	for _, l := range listed {
		s.Servers[l.Name] = mcpServer{Command: l.Transport.Command, URL: l.Transport.URL, Enabled: l.Enabled}
	}
}

// ownName names belay's own MCP server and plugin.
const ownName = "belay"

// own also knows belay's server when the user has given it another name.
func (m mcpServer) own(name string) bool {
	return name == ownName || strings.TrimSuffix(filepath.Base(m.Command), ".exe") == ownName
}

// userSettings asks Codex again once the file changes: each new thread rereads
// it, and a server that was added meanwhile must not reach a step that does not list it.
func (c *conn) userSettings(ctx context.Context) (Settings, error) {
	var stamp string
	if info, err := os.Stat(filepath.Join(c.home, "config.toml")); err == nil {
		stamp = fmt.Sprint(info.ModTime().UnixNano(), info.Size())
	}
	user, err := c.settings.get(stamp, func() (Settings, error) {
		var reply struct{ Config Settings }
		err := c.call(ctx, "config/read", struct{}{}, &reply)
		return reply.Config, explainRefusal("read its settings", err)
	})
	user.Skills = FindSkills(c.options.getenv("HOME"), c.home)
	return user, err
}

// explainRefusal words Codex's refusal of a request that belay cannot do without.
func explainRefusal(what string, err error) error {
	if r, ok := errors.AsType[*rpcError](err); ok {
		return problem.New(problem.Broken, "Codex cannot %s: %s", what, text.Line(strings.Join(strings.Fields(r.Message), " "))).
			Then("codex doctor")
	}
	return err
}
