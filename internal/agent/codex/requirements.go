package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belay/internal/agent"
)

// Requirements is the part of an administrator's managed policy that belay must
// know before it opens a thread. Codex falls back silently from most settings that
// the policy forbids.
type Requirements struct {
	AllowLocal *bool           `json:"allowLocal" toml:"allow_local"`
	Features   map[string]bool `json:"featureRequirements" toml:"features"`
	Approvals  []approvalName  `json:"allowedApprovalPolicies" toml:"allowed_approval_policies"`
	LoginStore string          `json:"cliAuthCredentialsStore" toml:"-"`

	managed bool // there is a policy at all
}

// approvalName is the name of an approval policy. A granular policy, which is an object, has none.
type approvalName string

func (n *approvalName) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*string)(n))
	return nil
}

// Check refuses a policy under which an agent could act outside the sandbox, or could not act at all.
func (r Requirements) Check() error {
	if r.AllowLocal != nil && !*r.AllowLocal {
		return BlockedByPolicy("allow_local is false")
	}
	for _, name := range append([]string{"config_tools"}, hostFeatures...) { // Only a policy can turn on the first.
		if r.Features[name] {
			return BlockedByPolicy("features.%s is pinned on, and works outside the sandbox", name)
		}
	}
	if r.approvalPolicy() == "" {
		return BlockedByPolicy(`allowed_approval_policies has neither "never" nor "on-request", and nobody is there to approve each command`)
	}
	return nil
}

// approvalPolicy is empty if Codex would ask before ordinary commands. Under
// on-request it asks only to leave the sandbox, and belay declines.
func (r Requirements) approvalPolicy() string {
	for _, name := range []approvalName{"never", "on-request"} {
		if r.Approvals == nil || slices.Contains(r.Approvals, name) {
			return string(name)
		}
	}
	return ""
}

// BlockedByPolicy is the error for managed requirements that rule out a run, for the given reason.
func BlockedByPolicy(format string, args ...any) error {
	return unsupported("Codex's managed requirements (requirements.toml) block belay's agents: %s. Ask your administrator to allow that",
		fmt.Sprintf(format, args...)).Then("codex doctor")
}

func (c *conn) readRequirements(ctx context.Context) (Requirements, error) {
	var reply struct{ Requirements *Requirements }
	if err := c.call(ctx, "configRequirements/read", struct{}{}, &reply); err != nil || reply.Requirements == nil {
		return Requirements{}, explainRefusal("read its managed requirements", err)
	}
	reply.Requirements.managed = true
	return *reply.Requirements, nil
}

// checkUsable does what must come before the first thread, once for each process: it
// checks the version, logs in with CODEX_API_KEY and checks the managed policy.
func (c *conn) checkUsable(ctx context.Context) (Requirements, error) {
	return c.requirements.get("", func() (Requirements, error) {
		if err := CheckVersion(c.version); err != nil {
			return Requirements{}, err
		}
		r, err := c.readRequirements(ctx)
		if err == nil {
			err = c.useAPIKey(ctx, r)
		}
		if err == nil {
			err = r.Check()
		}
		return r, err
	})
}

// checkPolicy opens a thread with no environment and no turn, since only that
// shows whether the managed policy allows one that can write.
func (c *conn) checkPolicy(ctx context.Context, user Settings) error {
	params, err := c.newThreadParams(ctx, agent.Spec{Isolated: true}, c.dir, user)
	if err != nil {
		return err
	}
	reply, err := c.resumeOrStart(ctx, "", params)
	if refused, ok := errors.AsType[*rpcError](err); ok {
		return BlockedByPolicy("no thread can start (%s)", brief(refused.Message))
	} else if err != nil {
		return err
	}
	defer c.post("thread/unsubscribe", turnRef{ThreadID: reply.Thread.ID})
	chosen, err := c.setPermissions(ctx, reply.Thread.ID, []environment{}, permissionChoices(false, nil))
	if err != nil || !chosen.nested || c.options.Trial.Confiner == nil {
		return err
	}
	return c.options.Trial.Run(ctx, func(spec agent.Spec) error { return c.checkNesting(ctx, spec) })
}
