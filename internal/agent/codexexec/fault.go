package codexexec

import (
	"bufio"
	"errors"
	"slices"
	"strconv"
	"strings"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/proc"
)

// failure explains a turn that did not complete, given how the process ended.
func (s *stream) failure(err error) error {
	if s.failed != nil {
		return &agent.Fault{Kind: classify(*s.failed), Message: codex.Brief(*s.failed)}
	}
	if errors.Is(err, bufio.ErrTooLong) {
		return &agent.Fault{Kind: agent.Transient, Message: "Codex sent an event that is too long to read"}
	}
	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case err == nil:
		return &agent.Fault{Kind: agent.Transient, Message: "Codex stopped before the end of the turn"}
	case !exited:
		return err
	case exit.Code < 0:
		return &agent.Fault{Kind: agent.Transient, Message: "Codex was killed by a signal"}
	}
	cause, _, _ := strings.Cut(exit.Stderr, "Stack backtrace:")
	if _, last, ok := strings.Cut("\n"+cause, "\nError: "); ok {
		cause = last // warnings come before it
	}
	if fault := codex.RequiredServerFault(cause); fault != nil {
		return fault
	}
	switch {
	case strings.Contains(cause, "input_too_large"):
		return &agent.Fault{Kind: agent.ContextFull, Message: "the prompt is longer than Codex accepts"}
	case strings.Contains(cause, "requirements do not allow"):
		return codex.BlockedByPolicy("%s", codex.Brief(cause))
	case s.started, strings.Contains(cause, "already has an active writer"):
		return &agent.Fault{Kind: agent.Transient, Message: "Codex stopped unexpectedly (" + codex.Brief(cause) + ")"}
	}
	return codex.CannotStart(cause)
}

// classify goes by a message's opening words, which are Codex's own: exec gives
// no code, and what follows may quote the service or the model.
func classify(message string) agent.FaultKind {
	message = strings.ReplaceAll(message, "’", "'")
	opens := func(openings ...string) bool {
		return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(message, opening) })
	}
	for _, opening := range []string{"unexpected status ", "exceeded retry limit, last status: "} {
		rest, ok := strings.CutPrefix(message, opening)
		if status, err := strconv.Atoi(rest[:min(3, len(rest))]); ok && err == nil {
			return codex.StatusKind(status)
		}
	}
	switch {
	case opens("You've hit your", "You hit your", "Quota exceeded", "Your workspace is out of credits"):
		return agent.UsageLimit
	case opens("Your access token could not be refreshed", "Your authentication session could not be refreshed"):
		return agent.LoggedOut
	case opens("Codex ran out of room"):
		return agent.ContextFull
	case opens("stream disconnected", "request timed out", "rate limit exceeded", "Connection failed", "Error while reading the server response",
		"We're currently experiencing high demand", "Selected model is at capacity", "Flex capacity", "Policy-restricted capacity"):
		return agent.Transient
	}
	return agent.Rejected
}
