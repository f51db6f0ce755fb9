package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/consent"
	"belay/internal/engine"
)

type policyInfo struct {
	Policy  consent.Policy `json:"policy"`
	Unasked string         `json:"unasked"`
}

func (a *app) policyCommand() *cobra.Command {
	showPolicy := func(_ context.Context, e *engine.Engine, _ []string) error {
		policy, err := e.Policy()
		if err != nil {
			return err
		}
		return show(a, policyInfo{policy, policy.AllowedWithoutAsking()}, func() string {
			return "This repository's policy is " + string(policy) + ".\nWithout asking: " + policy.AllowedWithoutAsking() + ".\n"
		})
	}
	set := func(ctx context.Context, e *engine.Engine, args []string) error {
		if err := e.SetPolicy(ctx, args[0]); err != nil {
			return err
		}
		return showPolicy(ctx, e, nil)
	}
	cmd := a.jsonFlag(&cobra.Command{
		Use: "policy", Short: "Show or set what belay may do here without asking", Args: cobra.NoArgs, RunE: a.withEngine(showPolicy),
		Long: "A policy says what belay may do in this repository without asking.\nNone skips scope, checks, review, budgets or human gates.",
	})
	cmd.AddCommand(
		a.jsonFlag(&cobra.Command{Use: "show", Short: "Show this repository's policy", Args: cobra.NoArgs, RunE: a.withEngine(showPolicy)}),
		a.yesFlag(a.jsonFlag(&cobra.Command{
			Use: "set " + strings.Join(consent.Policies(), "|"), Short: "Set the policy; a looser one needs your approval",
			Args: cobra.ExactArgs(1), ValidArgs: consent.Policies(), RunE: a.withEngine(set),
		})),
		a.yesFlag(a.jsonFlag(&cobra.Command{
			Use: "reset", Short: "Return to safe, the default", Args: cobra.NoArgs,
			RunE: a.withEngine(func(ctx context.Context, e *engine.Engine, _ []string) error {
				return set(ctx, e, []string{string(consent.Safe)})
			}),
		})),
	)
	return cmd
}
