package acp

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"os"

	"belay/internal/agent"
	"belay/internal/problem"
)

// How OpenCode names itself, and a history that is too long. The usage that it
// reports covers only the last model request of a turn.
const (
	openCode            = "OpenCode"
	openCodeContextFull = "ContextOverflowError"
)

// OpenCode asks for no permission by default, and its rules for one agent beat
// the user's general ones. Its MCP tools are the names with an underscore.
var (
	//go:embed opencode-worker.json
	openCodeWorker []byte
	//go:embed opencode-reader.json
	openCodeReader []byte
)

// agentVariables are added to the sandbox's environment. The switches for
// OpenCode are always set, since only a running agent says what it is.
func agentVariables(spec agent.Spec) ([]string, error) {
	overrides := openCodeWorker
	if spec.Isolated {
		overrides = openCodeReader
	}
	settings, err := openCodeSettings(overrides)
	if err != nil {
		return nil, err
	}
	env := []string{
		agent.Marker,
		"OPENCODE_CONFIG_CONTENT=" + settings,
		"OPENCODE_DISABLE_PROJECT_CONFIG=1",
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_SERVER_PASSWORD=" + rand.Text(), // it serves its whole API on a loopback port
	}
	if spec.Isolated {
		env = append(env, "OPENCODE_PURE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1", "OPENCODE_DISABLE_CLAUDE_CODE=1")
	}
	return env, nil
}

// openCodeSettings keeps the other keys of any settings that the user passes the same way.
func openCodeSettings(overrides []byte) (string, error) {
	settings := map[string]json.RawMessage{}
	if own := os.Getenv("OPENCODE_CONFIG_CONTENT"); own != "" {
		if err := json.Unmarshal([]byte(own), &settings); err != nil {
			return "", problem.New(problem.Usage, "OPENCODE_CONFIG_CONTENT is not a plain JSON object: %w", err).
				Then("unset OPENCODE_CONFIG_CONTENT")
		}
	}
	if err := json.Unmarshal(overrides, &settings); err != nil {
		return "", err
	}
	merged, err := json.Marshal(settings)
	return string(merged), err
}
