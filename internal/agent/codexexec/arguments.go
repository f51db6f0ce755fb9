package codexexec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/agent"
	"belay/internal/agent/codex"
)

// maxInstructions keeps a command line within every system's limit. Longer
// instructions open the thread's first prompt instead.
const maxInstructions = 16 << 10

// invocation is one run of codex exec.
type invocation struct {
	args     []string
	preamble string // instructions that the arguments cannot hold
}

// newInvocation reads the user's settings anew, as Codex is about to: a server
// that was added meanwhile must not reach an isolated thread.
func newInvocation(spec agent.Spec) (invocation, error) {
	user, err := readSettings()
	if err != nil {
		return invocation{}, err
	}
	for _, name := range spec.Integrations {
		if !user.Servers[name].Enabled || spec.Isolated {
			return invocation{}, &agent.Fault{Kind: agent.Integration, Message: fmt.Sprintf("the required MCP server %q is not enabled in Codex's settings", name)}
		}
	}
	if spec.Isolated {
		skills, err := userSkills(spec.Sandbox.Dir)
		if err != nil {
			return invocation{}, err
		}
		spec.Skills = slices.Concat(spec.Skills, skills)
	}
	config, instructions, err := codex.ThreadConfig(spec, user)
	if err != nil {
		return invocation{}, err
	}
	var overrides map[string]json.RawMessage
	if err := json.Unmarshal(config, &overrides); err != nil {
		return invocation{}, err
	}
	overrides["approval_policy"] = []byte(`"never"`)
	overrides["agents.enabled"] = []byte("false") // exec does not report what sub-agents use

	call := invocation{args: []string{"exec", "--json", "--skip-git-repo-check", "--cd", spec.Sandbox.Dir}}
	if len(instructions) > maxInstructions {
		call.preamble, instructions = instructions+"\n\n", ""
	}
	overrides["developer_instructions"], _ = json.Marshal(instructions) // a string always encodes
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		call.args = append(call.args, "-c", key+"="+inlineTOML(overrides[key]))
	}
	if spec.Model.Name != "" {
		call.args = append(call.args, "--model="+spec.Model.Name)
	}
	return call, nil
}

// inlineTOML rewrites compact JSON with no null. The two differ only in what
// follows a key, and in that TOML forbids a bare DEL.
func inlineTOML(value json.RawMessage) string {
	var out strings.Builder
	quoted, escaped := false, false
	for _, c := range value {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case c == ':' && !quoted:
			c = '='
		case c == 0x7f:
			out.WriteString(`\u007f`)
			continue
		}
		out.WriteByte(c)
	}
	return out.String()
}
