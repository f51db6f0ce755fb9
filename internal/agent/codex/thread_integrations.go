package codex

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/agent"
)

const (
	appsServer  = "codex_apps" // the one MCP server behind all of a user's apps
	defaultApps = "_default"   // the settings of apps that have none of their own
)

// allowIntegrations turns on the listed integrations that are not in the user's
// mcp_servers, and nothing beside them. Such a name is a plugin's server, or else an app.
func (c *conn) allowIntegrations(ctx context.Context, spec agent.Spec, user Settings, config *overrides) error {
	others := slices.DeleteFunc(slices.Clone(spec.Integrations), func(name string) bool {
		_, configured := user.Servers[name]
		return configured || name == ownName
	})
	if len(others) == 0 || spec.Isolated {
		return nil
	}
	servers, err := c.probe(ctx, listParams{})
	if err != nil {
		return err
	}
	apps := slices.DeleteFunc(slices.Clone(others), func(name string) bool {
		return slices.ContainsFunc(servers, func(s Integration) bool { return s.Name == name && s.Plugin != "" })
	})
	if len(apps) < len(others) {
		config.allowPluginServers(others, servers, user)
	}
	if len(apps) > 0 && slices.ContainsFunc(servers, func(s Integration) bool { return s.Name == appsServer }) {
		config.allowApps(apps, user)
	}
	return nil
}

// allowPluginServers leaves the plugins feature as the user has it, and turns
// off every plugin and plugin's server but those that names need.
func (o *overrides) allowPluginServers(names []string, servers []Integration, user Settings) {
	delete(o.Features, "plugins")
	o.Plugins = map[string]pluginSwitch{}
	for id := range user.Plugins {
		o.Plugins[id] = pluginSwitch{}
	}
	for _, server := range servers {
		if server.Plugin == "" {
			continue
		}
		plugin := o.Plugins[server.Plugin]
		if plugin.Servers == nil {
			plugin.Servers = map[string]toggle{}
		}
		listed := slices.Contains(names, server.Name) && server.State != Disabled && !strings.HasPrefix(server.Plugin, ownName+"@")
		plugin.Servers[server.Name] = toggle{listed}
		plugin.Enabled = plugin.Enabled || listed
		o.Plugins[server.Plugin] = plugin
	}
}

// allowApps leaves the apps feature as the user has it, and turns off every app
// but those in ids. Naming the apps' own server allows all that the user does.
func (o *overrides) allowApps(ids []string, user Settings) {
	delete(o.Features, "apps")
	if slices.Contains(ids, appsServer) {
		return
	}
	o.Apps = map[string]toggle{defaultApps: {}}
	for id := range user.Apps {
		o.Apps[id] = toggle{}
	}
	for _, id := range ids {
		own := user.Apps[id].Enabled
		o.Apps[id] = toggle{own == nil || *own}
	}
}

// pluginDirs holds the files of the plugins that config turns on, whose skills the thread is offered.
func (c *conn) pluginDirs(config overrides) []string {
	var dirs []string
	for _, id := range slices.Sorted(maps.Keys(config.Plugins)) {
		if name, marketplace, ok := strings.Cut(id, "@"); ok && config.Plugins[id].Enabled {
			dirs = append(dirs, filepath.Join(c.home, "plugins", "cache", marketplace, name))
		}
	}
	return dirs
}

// checkIntegrations fails unless the thread has each integration that its spec lists, and no other.
func (t *thread) checkIntegrations(ctx context.Context, config overrides) error {
	names := t.spec.Integrations
	if len(names) == 0 {
		return nil
	}
	servers, err := t.conn.probe(ctx, listParams{ThreadID: t.id})
	if err != nil {
		return err
	}
	for _, s := range servers {
		if s.State != Disabled && !slices.Contains(names, s.Name) && (s.Name != appsServer || config.Apps == nil) {
			return integrationFault("Codex gives the agent the MCP server %q, which the step does not list under integrations", s.Name)
		}
	}
	if config.Apps != nil {
		apps, err := t.installedApps(ctx)
		if err != nil {
			return err
		}
		servers = append(servers, apps...)
	}
	for _, name := range names {
		if why := whyUnready(servers, name); why != "" {
			return integrationFault("the required MCP server or app %q %s", name, why)
		}
	}
	return nil
}

// installedApps describes the user's apps as the thread has them.
func (t *thread) installedApps(ctx context.Context) ([]Integration, error) {
	var reply struct {
		Apps []struct {
			ID       string
			Callable bool
		}
	}
	err := t.conn.call(ctx, "app/installed", turnRef{ThreadID: t.id}, &reply)
	apps := make([]Integration, len(reply.Apps))
	for i, app := range reply.Apps {
		apps[i] = Integration{Name: app.ID, State: Disabled}
		if app.Callable {
			apps[i].State = Ready
		}
	}
	return apps, explainRefusal("list its apps", err)
}

// whyUnready is empty if the named integration is ready.
func whyUnready(found []Integration, name string) string {
	switch at := slices.IndexFunc(found, func(i Integration) bool { return i.Name == name }); {
	case at < 0:
		return "is not in Codex's settings"
	case found[at].State == Ready:
		return ""
	case found[at].State == Disabled:
		return "is disabled"
	case found[at].State == NeedsLogin:
		return "needs a login"
	default:
		return "did not start: " + found[at].Error
	}
}

// RequiredServerFault is the fault for Codex's message that a required MCP server did not start, or nil for any other.
func RequiredServerFault(message string) error {
	if _, cause, ok := strings.Cut(message, "required MCP servers failed to initialize: "); ok {
		return integrationFault("a required MCP server did not start: %s", Brief(cause))
	}
	return nil
}

func integrationFault(format string, args ...any) error {
	return &agent.Fault{Kind: agent.Integration, Message: fmt.Sprintf(format, args...)}
}
