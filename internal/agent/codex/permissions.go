package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"belay/internal/agent"
	"belay/internal/proc"
	"belay/internal/sandbox"
)

// permissions is what Codex itself enforces on a thread's commands, inside belay's sandbox.
type permissions struct {
	Policy  *sandboxPolicy `json:"sandboxPolicy,omitempty"`
	Profile string         `json:"permissions,omitempty"`

	nested bool // Codex starts a sandbox of its own for each command
}

type sandboxPolicy struct {
	Type string `json:"type"`
	// Network is a word for an external sandbox, and a boolean for Codex's own.
	Network  json.RawMessage `json:"networkAccess"`
	Writable []string        `json:"writableRoots,omitempty"`
}

// permissionChoices lists what belay can work with, best first. The first asks
// Codex to enforce nothing. The others are for managed policies that forbid it.
func permissionChoices(online bool, writable []string) []permissions {
	network := `"restricted"`
	if online {
		network = `"enabled"`
	}
	return []permissions{
		{Policy: &sandboxPolicy{Type: "externalSandbox", Network: json.RawMessage(network)}},
		{Profile: ":danger-full-access"},
		// Without network access Codex would also take away the sandbox's private loopback.
		{Policy: &sandboxPolicy{Type: "workspaceWrite", Network: json.RawMessage("true"), Writable: writable}, nested: true},
		{Profile: ":workspace", nested: true},
	}
}

// privateDirs is what Codex's own sandbox would keep read-only, though belay's has made it the agent's own.
func privateDirs(spec agent.Spec) []string {
	if spec.Sandbox.Off {
		return nil
	}
	return []string{filepath.Join(spec.WorkDir(), ".git"), spec.Confiner.Home(spec.Sandbox)}
}

// setPermissions gives a thread its environments, with the first of choices that Codex accepts.
func (c *conn) setPermissions(ctx context.Context, threadID string, environments []environment, choices []permissions) (permissions, error) {
	var first error
	for _, choice := range choices {
		err := c.call(ctx, "thread/settings/update", struct {
			ThreadID     string        `json:"threadId"`
			Environments []environment `json:"environments"`
			permissions
		}{threadID, environments, choice}, nil)
		if _, refused := errors.AsType[*rpcError](err); !refused {
			return choice, err
		}
		first = cmp.Or(first, err)
	}
	if requirements, err := c.checkUsable(ctx); err == nil && requirements.managed {
		return permissions{}, BlockedByPolicy("allowed_sandbox_modes or allowed_permission_profiles lets no agent write (%s)", brief(first.Error()))
	}
	return permissions{}, explainRefusal("use belay's sandbox", first)
}

// checkNesting fails if Codex's own sandbox cannot start inside belay's, as for
// root or on macOS. Every command of the agent would fail then. The sandbox of spec must not be running.
func (c *conn) checkNesting(ctx context.Context, spec agent.Spec) error {
	_, err := c.nests.get(spec.Confiner.Name(), func() (struct{}, error) {
		wait, err := spec.Confiner.Start(ctx, spec.Sandbox, sandbox.Command{Args: []string{c.options.Codex.Native(), "sandbox", "--", "true"}})
		if err == nil {
			err = wait()
		}
		if _, ran := proc.ExitCode(err); ran {
			err = BlockedByPolicy(`allowed_sandbox_modes or allowed_permission_profiles forbids "external-sandbox", and Codex's own sandbox cannot start inside belay's, as for root or on macOS (%s)`, brief(err.Error()))
		}
		return struct{}{}, err
	})
	return err
}
