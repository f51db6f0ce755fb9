package run

import "slices"

// The ways in which consent is given, as the journal has them. A policy's is "policy NAME".
const (
	ByFlag      = "--yes"
	ByPrompt    = "prompt"
	ByDashboard = "dashboard"
	ByDialog    = "elicitation" // of an MCP client
)

// ByPerson reports whether consent came from a terminal's prompt or an MCP dialog, and not from a flag or a policy.
func ByPerson(by string) bool { return slices.Contains([]string{ByPrompt, ByDashboard, ByDialog}, by) }

// Who says, after the word "by", who or what gave consent.
func Who(by string) string {
	switch {
	case ByPerson(by):
		return "a person"
	case by == ByFlag:
		return "the flag --yes"
	}
	return by
}
