package codexexec

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/config"
	"belay/internal/proc"
)

// Describe asks Codex once.
func (r *Runner) Describe(ctx context.Context) (agent.Info, error) {
	if info := r.info.Load(); info != nil {
		return *info, nil
	}
	version, err := codex.Options{Codex: r.options.Codex}.AskVersion(ctx)
	if err != nil {
		return agent.Info{}, cmp.Or(context.Cause(ctx), codex.CannotStart(err.Error()))
	}
	if err := codex.CheckVersion(version); err != nil {
		return agent.Info{}, err
	}
	user, err := r.threadSettings(agent.Spec{})
	if err != nil {
		return agent.Info{}, err
	}
	info := agent.Info{
		Name: "exec", Version: version, Provider: cmp.Or(user.Provider, "openai"), Confines: true,
		Default: config.Model{Name: user.Model, Effort: user.Effort},
	}
	info.Custom = info.Provider != "openai" || user.BaseURL != ""
	var g errgroup.Group
	g.Go(func() error { return r.listServers(ctx, user) })
	err = cmp.Or(r.listModels(ctx, &info), g.Wait())
	if err == nil && info.Provider == "openai" && os.Getenv("CODEX_API_KEY") == "" {
		_, err = r.ask(ctx, "login", "status")
		if _, refused := proc.ExitCode(err); refused {
			return info, codex.NotLoggedIn("Codex is not logged in")
		}
	}
	if ctx.Err() != nil {
		return info, context.Cause(ctx)
	}
	if err != nil {
		return info, codex.CannotStart(err.Error())
	}
	r.info.Store(&info)
	return info, nil
}

// listServers asks Codex for its MCP servers, since a thread must turn each off by name.
func (r *Runner) listServers(ctx context.Context, known codex.Settings) error {
	// Codex would dial each server that is on, to learn whether it needs a login.
	off := map[string]map[string]bool{}
	for name := range known.Servers {
		off[name] = map[string]bool{"enabled": false}
	}
	servers, _ := json.Marshal(off) // Such a map always encodes.
	out, err := r.ask(ctx, "mcp", "list", "--json", "-c", "features.plugins=false", "-c", "features.apps=false", "-c", "mcp_servers="+inlineTOML(servers))
	var listed []codex.ListedServer
	if err == nil {
		err = json.Unmarshal(out, &listed)
	}
	if err != nil {
		return fmt.Errorf("list its MCP servers: %w", err)
	}
	r.listedServers.Store(new(slices.DeleteFunc(listed, func(s codex.ListedServer) bool { _, has := known.Servers[s.Name]; return has })))
	return nil
}

// listModels takes the first listed model by priority for the default, as Codex does.
func (r *Runner) listModels(ctx context.Context, info *agent.Info) error {
	out, err := r.ask(ctx, "debug", "models")
	if err != nil {
		return fmt.Errorf("list its models: %w", err)
	}
	var catalog struct{ Models []catalogModel }
	if err := json.Unmarshal(out, &catalog); err != nil {
		return fmt.Errorf("read its list of models: %w", err)
	}
	slices.SortStableFunc(catalog.Models, func(a, b catalogModel) int { return a.Priority - b.Priority })
	for _, m := range catalog.Models {
		listed := agent.Listed{Name: m.Slug, DefaultEffort: m.Default, Upgrade: m.Upgrade.Model, Hidden: m.Visibility != "list"}
		for _, level := range m.Levels {
			listed.Efforts = append(listed.Efforts, level.Effort)
		}
		info.Catalog = append(info.Catalog, listed)
		if info.Default.Name == "" && !listed.Hidden {
			info.Default.Name = m.Slug
		}
	}
	return nil
}

type catalogModel struct {
	Slug, Visibility string
	Priority         int
	Upgrade          struct{ Model string }
	Default          string                    `json:"default_reasoning_level"`
	Levels           []struct{ Effort string } `json:"supported_reasoning_levels"`
}
