package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"belay/internal/agent"
)

// decide answers for one call only: an agent may save an "always" in its settings.
func (s *session) decide(request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	c := s.feed.recall(request.ToolCall)
	answer := sdk.PermissionOptionKindAllowOnce
	if reason := whyRefused(s.spec, c); reason != "" {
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

// whyRefused is empty if the thread may make the call. It judges no paths, because the sandbox does.
func whyRefused(spec agent.Spec, c call) string {
	switch c.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindThink, sdk.ToolKindExecute:
		return ""
	case sdk.ToolKindSwitchMode:
		return "another mode might not ask"
	case sdk.ToolKindFetch:
		if !spec.Sandbox.Network && !spec.Sandbox.Off {
			return "this step has no network"
		}
	}
	if spec.Isolated {
		return "this agent may only read and run commands"
	}
	return ""
}
