package agent

// These activities are belay's own. They appear beside those of agents, in logs and in the live view.
const (
	Checking  ActivityKind = "check"  // Text is a check that has started
	SettingUp ActivityKind = "setup"  // Text is a setup command that has started
	Prompted  ActivityKind = "prompt" // Text was sent to the agent
	Errored   ActivityKind = "error"  // Text is the whole error that ended a turn
)
