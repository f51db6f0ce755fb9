package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/problem"
	"belay/internal/proc"
)

// Describe asks the running Codex, once, and starts no other process.
func (s *Server) Describe(ctx context.Context) (agent.Info, error) {
	c, err := s.connect(ctx, remoteOnly)
	if err != nil {
		return agent.Info{}, err
	}
	return c.info.get("", func() (agent.Info, error) { return c.describe(ctx) })
}

func (c *conn) describe(ctx context.Context) (agent.Info, error) {
	requirements, err := c.checkUsable(ctx)
	if err != nil {
		return agent.Info{}, err
	}
	// These may overlap each other, but not the login that checkUsable may make.
	var models []listedModel
	var loginErr, modelsErr error
	var asking sync.WaitGroup
	asking.Go(func() { loginErr = c.checkLogin(ctx) })
	asking.Go(func() { models, modelsErr = list[listedModel](ctx, c, "model/list", listParams{IncludeHidden: true}) })
	user, err := c.userSettings(ctx)
	asking.Wait()
	if err != nil {
		return agent.Info{}, err
	}
	info := agent.Info{
		Name: "app-server", Version: c.version, Provider: cmp.Or(user.Provider, "openai"), Confines: true, Prewalk: true,
		Default: config.Model{Name: user.Model, Effort: user.Effort},
	}
	info.Custom = info.Provider != "openai" || user.BaseURL != ""

	if loginErr != nil {
		return info, loginErr
	}
	if requirements.managed {
		if err := c.checkPolicy(ctx, user); err != nil {
			return info, err
		}
	}

	for _, m := range models {
		listed := agent.Listed{Name: m.Model, DefaultEffort: m.DefaultReasoningEffort, Upgrade: m.Upgrade, Hidden: m.Hidden}
		for _, effort := range m.SupportedReasoningEfforts {
			listed.Efforts = append(listed.Efforts, effort.ReasoningEffort)
		}
		info.Catalog = append(info.Catalog, listed)
		if m.IsDefault && info.Default.Name == "" {
			info.Default.Name = m.Model
		}
	}
	return info, explainRefusal("list its models", modelsErr)
}

type listedModel struct {
	Model, Upgrade, DefaultReasoningEffort string
	Hidden, IsDefault                      bool
	SupportedReasoningEfforts              []struct{ ReasoningEffort string }
}

type listParams struct {
	Cursor        string `json:"cursor,omitempty"`
	IncludeHidden bool   `json:"includeHidden,omitempty"`
	ThreadID      string `json:"threadId,omitempty"`
	Detail        string `json:"detail,omitempty"`
}

// list gathers every page of a listing.
func list[T any](ctx context.Context, c *conn, method string, params listParams) ([]T, error) {
	var all []T
	for {
		var page struct {
			Data       []T
			NextCursor string
		}
		if err := c.call(ctx, method, params, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Data...)
		if params.Cursor = page.NextCursor; params.Cursor == "" {
			return all, nil
		}
	}
}

// CheckPair refuses a prewalk in which Codex would replace the planner's
// history by a summary before the executor sees it.
func (s *Server) CheckPair(ctx context.Context, planner, executor string) error {
	if planner == executor {
		return nil
	}
	hashes, err := s.hashes.get("", func() (map[string]string, error) { return s.compactionHashes(ctx) })
	if err != nil {
		return err
	}
	if from, to := hashes[planner], hashes[executor]; from != "" && to != "" && from != to {
		return problem.New(problem.Usage, "%s cannot hand off to %s: between these two, Codex replaces the history by a summary; choose another pair",
			planner, executor).Then("belay models")
	}
	return nil
}

// compactionHashes needs a process of its own: the app-server's catalog omits them.
func (s *Server) compactionHashes(ctx context.Context) (map[string]string, error) {
	cmd := s.options.Command("debug", "models")
	cmd.Dir = os.TempDir()
	out, err := proc.Output(ctx, cmd)
	var catalog struct {
		Models []struct {
			Slug string
			Hash string `json:"comp_hash"`
		}
	}
	if err == nil {
		err = json.Unmarshal(out, &catalog)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Codex's catalog of models: %w", err)
	}
	hashes := map[string]string{}
	for _, m := range catalog.Models {
		hashes[m.Slug] = m.Hash
	}
	return hashes, nil
}
