package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"belay/internal/backends"
	"belay/internal/config"
	"belay/internal/plan"
	"belay/internal/proposal"
)

// scopeFlags are those that bound a change.
func scopeFlags(cmd *cobra.Command, req *proposal.Request) {
	f := cmd.Flags()
	f.SortFlags = false
	f.StringArrayVar(&req.Scope, "scope", nil, "a `path` that may change: a file, directory or ** glob (repeatable)")
	f.StringArrayVar(&req.Forbid, "forbid", nil, "a `path` that may not change (repeatable)")
	f.StringArrayVar(&req.Checks, "check", nil, "a shell `command` that must pass (repeatable)")
	f.StringArrayVar(&req.Done, "done", nil, "a `criterion` that the reviewer must answer (repeatable)")
	f.Func("tests", "the test `policy`: allow, ask, add-only or never", func(s string) error { req.Tests = plan.TestPolicy(s); return nil })
	f.BoolVar(&req.Prove, "prove", false, "the change's tests must fail without the rest of it")
	f.BoolVar(&req.Network, "network", false, "let the worker reach the network")
	f.BoolVar(&req.Human, "human", false, "have a person approve each step before it lands")
	f.BoolVar(&req.Dirty, "dirty", false, "start from your uncommitted files")
	f.StringVar(&req.Base, "base", "", "start from this `revision`, in place of HEAD")
}

// inputFlags are those that say where a plan comes from.
func inputFlags(cmd *cobra.Command, req *proposal.Request) {
	scopeFlags(cmd, req)
	cmd.Flags().StringVar(&req.PlanFile, "plan", "", "a plan `file`, in YAML or JSON")
	cmd.Flags().StringArrayVar(&req.From, "from", nil, "a `document`, directory or issue for the planner (repeatable)")
}

// modelFlags are those that choose models.
func modelFlags(cmd *cobra.Command, t *proposal.Terms) {
	f := cmd.Flags()
	f.StringVar(&t.Model, "model", "", "the `model` that does the work")
	f.StringVar(&t.Effort, "effort", "", "its reasoning `effort`")
	f.StringVar(&t.ModelMap, "model-map", "", "a `map` of models by role, step, phase or agent, as key=model[:effort],... or JSON")
	f.BoolVar(&t.Prewalk, "prewalk", false, "use the frontier model until the first edit, then a cheaper one")
	f.StringVar(&t.Backend, "backend", "", "the `backend`: "+strings.Join(backends.Names(), ", "))
	choices(cmd, "backend", backends.Names()...)
}

// termFlags are those that approval binds.
func termFlags(cmd *cobra.Command, t *proposal.Terms) {
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&t.Profile, "profile", "", "the budget's `profile`: "+strings.Join(config.ProfileNames(), ", "))
	choices(cmd, "profile", config.ProfileNames()...)
	f.Func("max-ops", "at most `N` turns of workers, reviewers and agents", atLeast(1, func(n int) { t.Ops = n }))
	f.Func("max-repairs", "at most `N` repairs of each step", atLeast(0, func(n int) { t.Repairs = &n }))
	f.Func("max-tokens", "at most `N` tokens, as in 500k or 2m", func(s string) (err error) { t.Tokens, err = parseTokens(s); return err })
	f.Func("max-time", "at most this much active `time`, as in 45m or 2h", func(s string) (err error) {
		t.Time, err = time.ParseDuration(strings.ToLower(s))
		if err != nil || t.Time <= 0 {
			return fmt.Errorf("give a time such as 90s, 45m or 2h")
		}
		return nil
	})
	modelFlags(cmd, t)
	f.StringVar(&t.Suffix, "prompt-suffix", "", "`text` to add to every prompt")
	portFlag(cmd, &t.Ports)
	runnersFlag(cmd, &t.Runners)
	f.BoolVar(&t.KnownFailures, "known-failures", false, "accept the tests that fail without the change too")
}

// portFlag adds --port, which collects its values in ports.
func portFlag(cmd *cobra.Command, ports *[]int) {
	cmd.Flags().Func("port", "let commands reach port `N` of this machine's loopback (repeatable)", func(s string) error {
		port, err := config.ParsePort(s)
		if err == nil {
			*ports = append(*ports, port)
		}
		return err
	})
}

func atLeast(least int, set func(int)) func(string) error {
	return func(s string) error {
		n, err := strconv.Atoi(s)
		if err != nil || n < least {
			return fmt.Errorf("give a whole number, at least %d", least)
		}
		set(n)
		return nil
	}
}

func parseTokens(s string) (int64, error) {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(strings.ToLower(s)), 64)
	if err != nil || !(n >= 1 && n <= 1e15) {
		return 0, fmt.Errorf("give a number of tokens such as 50000, 500k or 2m")
	}
	return int64(n), nil
}

func choices(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}
