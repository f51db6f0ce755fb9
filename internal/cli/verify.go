package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/engine"
	"belay/internal/inspect"
	"belay/internal/problem"
	"belay/internal/receipt"
	"belay/internal/text"
	"belay/internal/view"
)

// verifyAnswer has no Verification if the receipt itself did not verify.
type verifyAnswer struct {
	Verified bool   `json:"verified"`
	Error    string `json:"error,omitempty"`
	*receipt.Verification
}

func (a *app) verifyCommand() *cobra.Command {
	var q inspect.VerifyQuery
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "verify FILE",
		Short: "Check a receipt, and that a commit is the code that it gated",
		Long: `Check a receipt's signature, signer and gates, offline and in any clone.
FILE is in the json or dsse format; - reads standard input. It exits 0, or 5 with
the cause. A commit that makes the same change on another base needs --rerun.`,
		Example: `  belay verify receipt.json --commit HEAD
  belay verify receipt.json --signers allowed_signers --commit main --rerun`,
		Args: cobra.ExactArgs(1),
	})
	cmd.RunE = a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		// An unset variable in a script must not switch a check off.
		for _, name := range []string{"signers", "commit"} {
			if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
				return problem.New(problem.Usage, "--%s is empty", name)
			}
		}
		v, err := a.verify(ctx, e, args[0], q)
		if err != nil && problem.KindOf(err) != problem.Integrity {
			return err
		}
		answer := verifyAnswer{Verified: err == nil, Verification: v}
		if err != nil {
			answer.Error = err.Error()
		}
		return errors.Join(err, show(a, answer, func() string { return answer.words(a.style) }))
	})
	cmd.Flags().StringVar(&q.Signers, "signers", "", "trust only the keys in this allowed_signers `file`")
	cmd.Flags().StringVar(&q.Commit, "commit", "", "check that this `revision` is the code that was gated")
	cmd.Flags().BoolVar(&q.Rerun, "rerun", false, "run the final checks again, in the sandbox")
	portFlag(cmd, &q.Ports)
	return cmd
}

func (a *app) verify(ctx context.Context, e *engine.Engine, file string, q inspect.VerifyQuery) (*receipt.Verification, error) {
	r, err := a.readReceipt(file)
	if err != nil {
		return nil, err
	}
	e.Observe = a.announceCommand
	return e.Verify(ctx, r, q)
}

// announceCommand says that a setup command or a check has started.
func (a *app) announceCommand(u engine.Update) {
	fmt.Fprintln(a.errOut, "Running "+text.Line(u.Activity.Text))
}

func (a *app) readReceipt(name string) (*receipt.Receipt, error) {
	if name == "-" {
		return receipt.Read(a.in)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, problem.New(problem.Usage, "cannot read the receipt: %w", err).Then("belay receipt -o receipt.json")
	}
	defer file.Close()
	return receipt.Read(file)
}

func (v verifyAnswer) words(style view.Style) string {
	if v.Verification == nil {
		return ""
	}
	var b strings.Builder
	line := func(label, format string, args ...any) {
		b.WriteString(style.Field(label, text.Line(fmt.Sprintf(format, args...))))
	}
	line("Goal", "%s", text.Clip(v.Goal, 200))
	line("Signer", "%s (%s)", v.Signer.Principal, v.Signer.Fingerprint)
	line("Gates", "%d, from %s to %s", v.Gates, text.Short(v.Base), text.Short(v.Subject.Commit))
	if len(v.Missing) > 0 {
		line("Missing", "this clone lacks the commits of: %s", text.List(v.Missing, 5))
	}
	switch c := v.Commit; {
	case c == nil:
		line("Commit", "not compared; add --commit REV to tie the receipt to your code")
	case c.Outcome == receipt.Exact:
		line("Commit", "%s has exactly the gated tree", text.Short(c.ID))
	case c.Outcome == receipt.SameChange:
		line("Commit", "%s is the same change on another base, %s", text.Short(c.ID), text.Short(c.Base))
	}
	for _, c := range v.Rerun {
		if c.Passed && c.Sandboxed {
			line("Rerun", "%s passed", c.Command)
		} else if c.Passed {
			line("Rerun", "%s passed, with your sandbox off", c.Command)
		}
	}
	for _, caveat := range v.Caveats {
		line("Note", "%s", caveat)
	}
	if v.Verified {
		fmt.Fprintln(&b, style.Tint(view.Good, "The receipt of run "+text.Line(v.Run)+" is verified."))
	}
	return b.String()
}
