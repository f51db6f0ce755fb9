package codexexec

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/agent"
	"belay/internal/agent/codex"
	"belay/internal/problem"
)

const needsAppServer = ", which the exec backend needs to leave the sandbox to belay (the app-server backend does not)"

// checkPolicies refuses the files under which `codex exec` would not use belay's sandbox.
func checkPolicies() error {
	// With this file, even an empty one, exec ignores the address of belay's sandbox.
	environments := filepath.Join(codexHome(), "environments.toml")
	if _, err := os.Lstat(environments); err == nil {
		message := fmt.Sprintf("%s makes `codex exec` run commands outside belay's sandbox: remove it, or use the app-server backend", environments)
		return problem.New(problem.Broken, "%w", &agent.Fault{Kind: agent.Unsupported, Message: message}).Then("belay config set backend app-server")
	}

	var requirements codex.Requirements
	var allowed struct {
		Modes    []string        `toml:"allowed_sandbox_modes"`
		Profiles map[string]bool `toml:"allowed_permission_profiles"`
	}
	if err := readTOML(filepath.Join(codex.SystemDir, "requirements.toml"), &requirements, &allowed); err != nil {
		return err
	}
	if allowed.Modes != nil && !slices.Contains(allowed.Modes, "danger-full-access") {
		return codex.BlockedByPolicy(`allowed_sandbox_modes lacks "danger-full-access"` + needsAppServer)
	}
	if allowed.Profiles != nil && !allowed.Profiles[":danger-full-access"] {
		return codex.BlockedByPolicy(`allowed_permission_profiles lacks ":danger-full-access"` + needsAppServer)
	}
	return requirements.Check()
}
