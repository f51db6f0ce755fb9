package acp

import (
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/sandbox"
)

// decide answers for one call only: an agent may save an "always" in the user's settings.
func (s *session) decide(request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	c := s.feed.recall(request.ToolCall)
	answer := sdk.PermissionOptionKindAllowOnce
	if reason := refusal(s.policy, c); reason != "" {
		answer = sdk.PermissionOptionKindRejectOnce
		s.feed.notice("refused " + c.title + ": " + reason)
	}
	for _, option := range request.Options {
		if option.Kind == answer {
			return sdk.NewRequestPermissionOutcomeSelected(option.OptionId)
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

// refusal says why the policy forbids c, or is empty.
func refusal(policy sandbox.Policy, c call) string {
	reads := c.kind == sdk.ToolKindRead || c.kind == sdk.ToolKindSearch || c.kind == sdk.ToolKindThink
	switch {
	case !policy.Write && !reads:
		return "this agent may only read"
	case c.kind == sdk.ToolKindSwitchMode:
		return "another mode might not ask"
	case policy.Off:
		return ""
	case c.kind == sdk.ToolKindFetch && !policy.Network:
		return "this step has no network"
	}
	files := policy.Profile().Filesystem
	for _, path := range c.paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(policy.Dir, path)
		}
		path = resolved(path)
		switch access := accessTo(files, path); {
		case access == sandbox.Deny, c.kind == sdk.ToolKindSearch && holdsHidden(files, path):
			return "it would read what is hidden from agents"
		case c.edits() && access != sandbox.Write:
			return "it is outside the worktree"
		}
	}
	return ""
}

// resolved follows the links in as much of path as exists.
func resolved(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// accessTo lets the longest matching entry decide.
func accessTo(files map[string]sandbox.Access, path string) sandbox.Access {
	for pattern, access := range files {
		if hidden, _ := doublestar.PathMatch(pattern, path); hidden && access == sandbox.Deny {
			return access
		}
	}
	if access, ok := files[path]; ok {
		return access
	}
	if parent := filepath.Dir(path); parent != path {
		return accessTo(files, parent)
	}
	return sandbox.Read
}

func holdsHidden(files map[string]sandbox.Access, dir string) bool {
	for path, access := range files {
		if rel, err := filepath.Rel(dir, path); access == sandbox.Deny && err == nil && filepath.IsLocal(rel) {
			return true
		}
	}
	return false
}
