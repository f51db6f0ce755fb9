package codex

import (
	"encoding/json"

	"belay/internal/agent"
	"belay/internal/proc"
)

// This file is what the backend on `codex exec` has in common with this one.

// Settings is the part of the user's Codex configuration that belay must know.
type Settings = settings

// ThreadConfig gives the JSON object that belay lays over the user's settings
// for spec, and the thread's developer instructions.
func ThreadConfig(spec agent.Spec, user Settings) (config json.RawMessage, instructions string, err error) {
	params, err := newThreadParams(spec, user)
	if err != nil {
		return nil, "", err
	}
	config, err = json.Marshal(params.Config)
	return config, params.Instructions, err
}

// Command runs Codex with args.
func (o Options) Command(args ...string) proc.Cmd { return o.command(args...) }

// StatusKind classifies an HTTP status from the model service.
func StatusKind(status int) agent.FaultKind { return statusKind(status) }

// Brief makes one short line of an error from Codex.
func Brief(message string) string { return plain(message) }

// Script gives the command inside the shell call that Codex reports.
func Script(command string) string { return unwrap(command) }
