package acp

import (
	"context"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
	"belay/internal/config"
	"belay/internal/text"
)

// choose refuses a model or effort that the agent lacks, since the receipt
// would otherwise name one that never ran.
func (s *session) choose(ctx context.Context, model config.Model) error {
	if err := s.set(ctx, sdk.SessionConfigOptionCategoryModel, "model", model.Name); err != nil {
		return err
	}
	return s.set(ctx, sdk.SessionConfigOptionCategoryThoughtLevel, "effort", model.Effort)
}

func (s *session) set(ctx context.Context, category sdk.SessionConfigOptionCategory, noun, value string) error {
	if value == "" || value == s.selected(category) {
		return nil
	}
	option := s.option(category)
	if option == nil {
		return s.fault(agent.Rejected, "offers no choice of %s, so it cannot use %q: leave the %s unset", noun, value, noun)
	}
	if offered := values(option.Options); !slices.Contains(offered, value) {
		return s.fault(agent.Rejected, "has no %s %q: choose from %s", noun, value, text.List(offered, 20))
	}
	reply, err := sdk.SendRequest[sdk.SetSessionConfigOptionResponse](s.conn, ctx, sdk.AgentMethodSessionSetConfigOption,
		sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: option.Id, Value: sdk.SessionConfigValueId(value)})
	s.options = reply.ConfigOptions
	return err
}

func (s *session) option(category sdk.SessionConfigOptionCategory) *sdk.SessionConfigOptionSelect {
	for _, option := range s.options {
		if o := option.Select; o != nil && o.Category != nil && *o.Category == category {
			return o
		}
	}
	return nil
}

func (s *session) selected(category sdk.SessionConfigOptionCategory) string {
	if option := s.option(category); option != nil {
		return string(option.CurrentValue)
	}
	return ""
}

func values(options sdk.SessionConfigSelectOptions) []string {
	var all []sdk.SessionConfigSelectOption
	if options.Ungrouped != nil {
		all = *options.Ungrouped
	}
	if options.Grouped != nil {
		for _, group := range *options.Grouped {
			all = append(all, group.Options...)
		}
	}
	names := make([]string, len(all))
	for i, option := range all {
		names[i] = string(option.Value)
	}
	return names
}

// tokens reads usage either way that agents count it: the total shows whether
// cached input and reasoning are listed apart or already included.
func tokens(u *sdk.Usage) agent.Tokens {
	if u == nil {
		return agent.Tokens{}
	}
	count := func(n *int64) int64 {
		if n == nil {
			return 0
		}
		return *n
	}
	t := agent.Tokens{Input: u.InputTokens, Cached: count(u.CachedReadTokens), Output: u.OutputTokens}
	if cache := t.Cached + count(u.CachedWriteTokens); t.Total()+cache <= u.TotalTokens {
		t.Input += cache
	}
	if thought := count(u.ThoughtTokens); t.Total()+thought <= u.TotalTokens {
		t.Output += thought
	}
	return t
}
