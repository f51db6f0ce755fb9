package codex

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/text"
)

const maxMessage = 500 // runes of an error that Codex passes on

func brief(message string) string {
	return text.Line(text.Clip(strings.Join(strings.Fields(message), " "), maxMessage))
}

func (e *turnError) describe() string {
	var body struct{ Error struct{ Message string } } // Codex passes on a refusal's whole body
	_ = json.Unmarshal([]byte(e.Message), &body)
	return brief(strings.TrimSuffix(cmp.Or(body.Error.Message, e.Message)+": "+e.AdditionalDetails, ": "))
}

// fault classifies the error that ended a turn.
func (e *turnError) fault(resetsAt time.Time) *agent.Fault {
	f := &agent.Fault{Kind: e.kind(), Message: cmp.Or(e.describe(), "Codex gave no reason for a failed turn")}
	if f.Kind == agent.UsageLimit && resetsAt.After(time.Now()) {
		f.ResetsAt = resetsAt
	}
	return f
}

// kind reads Codex's code: a name, or an object from a name to an HTTP status.
func (e *turnError) kind() agent.FaultKind {
	var object map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(e.CodexErrorInfo, &object)
	for _, detail := range object {
		return StatusKind(detail.HTTPStatusCode)
	}
	var name string
	_ = json.Unmarshal(e.CodexErrorInfo, &name)
	switch name {
	case "contextWindowExceeded":
		return agent.ContextFull
	case "usageLimitExceeded", "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return agent.UsageLimit
	case "unauthorized":
		return agent.LoggedOut
	case "rateLimitExceeded", "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return agent.Transient
	}
	// A broken stream and a timeout share the code "other" with a bad request.
	// Only the opening words, which are Codex's own, tell them apart.
	if strings.HasPrefix(e.Message, "stream disconnected") || strings.HasPrefix(e.Message, "request timed out") {
		return agent.Transient
	}
	return agent.Rejected
}

// StatusKind classifies an HTTP status from the model service.
func StatusKind(status int) agent.FaultKind {
	switch {
	case status == http.StatusUnauthorized:
		return agent.LoggedOut
	case status == http.StatusPaymentRequired:
		return agent.UsageLimit
	case status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		return agent.Rejected
	}
	return agent.Transient
}
