package codex

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"sync"
)

// Integration is one of the MCP servers in the user's Codex.
type Integration struct {
	Name   string           `json:"name"`
	State  IntegrationState `json:"state"`
	Target string           `json:"target,omitempty"` // its program or host; arguments and paths may hold keys
	Plugin string           `json:"plugin,omitempty"` // the plugin that provides it
	Error  string           `json:"error,omitempty"`
	Tools  []string         `json:"tools,omitempty"`
}

// IntegrationState says whether a step could use an Integration.
type IntegrationState string

// The states of an integration.
const (
	Configured IntegrationState = "configured" // enabled, and not started
	Disabled   IntegrationState = "disabled"
	Ready      IntegrationState = "ready"
	NeedsLogin IntegrationState = "needs-login"
	Failed     IntegrationState = "failed"
)

// Integrations lists the MCP servers in Codex's settings by name, leaving out
// belay's own. With start it starts them, and those of plugins too, to learn
// their state and tools. It makes no model call.
func (s *Server) Integrations(ctx context.Context, start bool) ([]Integration, error) {
	kind := remoteOnly
	if start {
		kind = withIntegrations
	}
	c, err := s.connect(ctx, kind)
	if err != nil {
		return nil, err
	}
	user, err := c.userSettings(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string]Integration{}
	for name, server := range user.Servers {
		i := Integration{Name: name, State: Configured, Target: server.Command}
		if u, err := url.Parse(server.URL); err == nil && u.Host != "" {
			i.Target = u.Scheme + "://" + u.Host
		}
		if !server.Enabled {
			i.State = Disabled
		}
		found[name] = i
	}
	if start {
		started, err := c.probe(ctx, listParams{})
		if err != nil {
			return nil, err
		}
		for _, i := range started {
			if known := found[i.Name]; known.State != Disabled {
				i.Target = known.Target
				found[i.Name] = i
			}
		}
	}
	maps.DeleteFunc(found, func(name string, _ Integration) bool { return user.Servers[name].own(name) })
	return slices.SortedFunc(maps.Values(found), func(a, b Integration) int { return cmp.Compare(a.Name, b.Name) }), nil
}

type serverStatus struct {
	Name, PluginID, RuntimeStatus, AuthStatus, ToolsError string

	ServerInfo *struct{}
	Tools      map[string]struct{}
}

// probe waits for servers to start, and reports on them.
func (c *conn) probe(ctx context.Context, params listParams) ([]Integration, error) {
	params.Detail = "toolsAndAuthOnly"
	statuses, err := list[serverStatus](ctx, c, "mcpServerStatus/list", params)
	var found []Integration
	for _, s := range statuses {
		i := Integration{Name: s.Name, Plugin: s.PluginID, Error: Brief(s.ToolsError), Tools: slices.Sorted(maps.Keys(s.Tools))}
		switch {
		case s.RuntimeStatus == "disabled":
			i.State = Disabled
		case s.ToolsError == "" && (s.ServerInfo != nil || len(s.Tools) > 0):
			i.State = Ready
		case s.RuntimeStatus == "authenticationRequired", s.AuthStatus == "notLoggedIn":
			i.State = NeedsLogin
		default:
			i.State = Failed
		}
		found = append(found, i)
	}
	return found, explainRefusal("list its MCP servers", err)
}

var rustTypes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \[\w+::[^\]]*\]`) })

// Brief makes one short line of an error from Codex, without Rust's type names.
func Brief(message string) string { return brief(rustTypes().ReplaceAllString(message, "")) }
