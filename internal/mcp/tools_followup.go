package mcp

import (
	"context"

	"belay/internal/engine"
	"belay/internal/proposal"
)

// These take no budgets or models, since every tool's schema costs the client's model context on each turn.
// A follow-up inherits its parent's, and belay_resume can change them.
func (s *server) addFollowUpTools() {
	add(s, "belay_gate", changes, "Ask the user, then check and review work that already exists, in the background. No file changes. Follow it with belay_status.", call.gate)
	add(s, "belay_amend", changes, "Ask the user, then add one gated commit to a finalized run's branch, as a new run in the background.", call.amend)
	add(s, "belay_rebase", changes, "Ask the user, then move a finalized run's branch onto its target and gate it there, as a new run in the background.", call.rebase)
}

// followUpArgs are those that all three take.
type followUpArgs struct {
	placement
	quota
}

func (in followUpArgs) order() (engine.Order, error) {
	return bounds{quota: in.quota}.order(terms{placement: in.placement})
}

type gateArgs struct {
	cwdArg
	Rev    string   `json:"rev,omitempty" jsonschema:"a branch or commit; default: the checkout as it is"`
	Base   string   `json:"base,omitempty" jsonschema:"what it is to be merged into; default: the default branch"`
	Goal   string   `json:"goal,omitempty" jsonschema:"what the work is for"`
	Checks []string `json:"checks,omitempty" jsonschema:"shell commands that must pass"`
	Done   []string `json:"done,omitempty" jsonschema:"criteria that the reviewer must confirm"`
	Fix    bool     `json:"fix,omitempty" jsonschema:"have a worker repair what fails, on a new branch"`
	followUpArgs
}

func (c call) gate(ctx context.Context, in gateArgs) (status, error) {
	order, err := in.order()
	if err != nil {
		return status{}, err
	}
	req := engine.GateRequest{Rev: in.Rev, Base: in.Base, Goal: in.Goal, Checks: in.Checks, Done: in.Done, Fix: in.Fix}
	return c.report(c.engine.Gate(ctx, req, order))
}

type amendArgs struct {
	target
	Text   string   `json:"text" jsonschema:"what to change"`
	Scope  []string `json:"scope,omitempty" jsonschema:"further paths that may change"`
	Checks []string `json:"checks,omitempty" jsonschema:"further shell commands that must pass"`
	followUpArgs
}

func (c call) amend(ctx context.Context, in amendArgs) (status, error) {
	order, err := in.order()
	if err != nil {
		return status{}, err
	}
	more := proposal.Request{Goal: in.Text, Scope: in.Scope, Checks: in.Checks}
	return c.report(c.engine.Amend(ctx, in.Run, more, order))
}

type rebaseArgs struct {
	target
	Onto string `json:"onto,omitempty" jsonschema:"a revision; default: the run's target"`
	followUpArgs
}

func (c call) rebase(ctx context.Context, in rebaseArgs) (status, error) {
	order, err := in.order()
	if err != nil {
		return status{}, err
	}
	return c.report(c.engine.Rebase(ctx, in.Run, in.Onto, order))
}
