package execserver

import (
	"encoding/json"
	"fmt"
	"path"
)

// request is a JSON-RPC request or notification.
type request struct {
	ID     json.RawMessage            `json:"id,omitempty"`
	Method string                     `json:"method"`
	Params map[string]json.RawMessage `json:"params"`
}

// parseRequest leaves empty what it cannot read. The server refuses such a message itself.
func parseRequest(message []byte) request {
	var r request
	_ = json.Unmarshal(message, &r)
	return r
}

// resumesSession reports whether an initialize request asks for an earlier session.
func (r request) resumesSession() bool {
	id := r.Params["resumeSessionId"]
	return id != nil && string(id) != "null"
}

// namesSkills reports whether r is about a skill's file or a directory of skills.
func (r request) namesSkills() bool {
	var uri string
	_ = json.Unmarshal(r.Params["path"], &uri) // Most requests have no path.
	return path.Base(uri) == "skills" || path.Base(uri) == "SKILL.md"
}

// The protocol's error codes. Codex does not try again after either.
const (
	codeInvalidRequest = -32600
	codeNotFound       = -32004
)

// refuse is an error reply to r.
func (r request) refuse(code int, why string) []byte {
	return fmt.Appendf(nil, `{"id":%s,"error":{"code":%d,"message":%q}}`, r.ID, code, why)
}

const (
	// sandboxEnvironment gives a command the exec-server's own variables, which the Confiner chose.
	sandboxEnvironment = `{"inherit":"all","ignoreDefaultExcludes":true,"exclude":[],"set":{},"includeOnly":[]}`

	// noSettings says that the sandbox has no Codex settings of its own.
	noSettings = `{"codexHomeDir":"file:///nonexistent","config":{"layers":[],"cloudInsertionIndex":0},"requirements":{"layers":[],"cloudInsertionIndex":0}}`
)

// filter returns either the message to forward to the server, or the reply to send in its place.
func filter(message []byte, hideSkills bool) (forward, reply []byte) {
	switch r := parseRequest(message); {
	case r.Method == "environmentConfig/read":
		// Codex would take MCP servers from files that the agent can write.
		return nil, fmt.Appendf(nil, `{"id":%s,"result":%s}`, r.ID, noSettings)
	case r.Method == "fs/watchMissing":
		// The sandbox lasts for one turn, so Codex may as well look again at the next.
		return nil, fmt.Appendf(nil, `{"id":%s,"result":{"watching":false}}`, r.ID)
	case hideSkills && r.namesSkills():
		// Even with its skill list off, Codex expands $name in a prompt, as a quoted diff may have, into that skill's text.
		return nil, r.refuse(codeNotFound, "this agent has no skills")
	case r.Method == "process/start" && r.Params != nil:
		// The policy is the user's shell_environment_policy, which may set credentials.
		r.Params["envPolicy"] = json.RawMessage(sandboxEnvironment)
		forward, _ = json.Marshal(r) // Every part of r is valid JSON.
		return forward, nil
	}
	return message, nil
}
