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

// threadSettings reads the user's settings anew, as Codex is about to: a server
// that was added meanwhile must not reach a step that does not list it.
func (r *Runner) threadSettings(spec agent.Spec) (codex.Settings, error) {
	if err := checkPolicies(); err != nil {
		return codex.Settings{}, err
	}
	user, err := readSettings()
	if err != nil {
		return user, err
	}
	if listed := r.listedServers.Load(); listed != nil {
		user.AddServers(*listed)
	}
	for _, name := range spec.Integrations {
		var why string
		switch server := user.Servers[name]; {
		case !server.Enabled || spec.Isolated:
			why = "is not enabled in Codex's settings"
		case server.URL == "":
			// Codex could start it only if it could also run commands on the host.
			why = "is a program, which the exec backend cannot start: use --backend app-server"
		default:
			continue
		}
		return user, &agent.Fault{Kind: agent.Integration, Message: fmt.Sprintf("the required MCP server %q %s", name, why)}
	}
	return user, nil
}

func newInvocation(spec agent.Spec, user codex.Settings) invocation {
	overrides, instructions := codex.ThreadConfig(spec, user)
	overrides["approval_policy"] = []byte(`"never"`)
	overrides["agents.enabled"] = []byte("false") // exec does not report what sub-agents use

	// Codex adds no sandbox of its own, because its commands run inside belay's.
	call := invocation{args: []string{"exec", "--json", "--skip-git-repo-check", "--sandbox", "danger-full-access", "--cd", spec.WorkDir()}}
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
	return call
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
