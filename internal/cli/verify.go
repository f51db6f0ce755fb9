package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/config"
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
	var fetch string
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check a receipt, and that a commit is the code that it gated",
		Long: `Check a receipt's signature, signer and gates, offline and in any clone.
FILE is in the json or dsse format; - reads standard input. With no FILE, the
receipt is the commit's own, in refs/receipts/. It exits 0, or 5 with the cause.
A commit that makes the same change on another base needs --rerun.

With --onto, all that merging the commit would bring must be the gated change.
The target supplies the signers, the required checks and the allowed caveats.`,
		Example: `  belay verify receipt.json --commit HEAD
  belay verify --onto origin/main --fetch origin
  belay verify receipt.json --signers allowed_signers --commit main --rerun`,
		Args: cobra.MaximumNArgs(1),
	})
	cmd.RunE = a.withEngine(func(ctx context.Context, e *engine.Engine, args []string) error {
		// An unset variable in a script must not switch a check off.
		for _, name := range []string{"signers", "commit", "onto", "fetch"} {
			if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
				return problem.New(problem.Usage, "--%s is empty", name)
			}
		}
		v, err := a.verify(ctx, e, args, fetch, q)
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
	cmd.Flags().StringVar(&q.Commit, "commit", "", "check that this `revision` is the code that was gated (with --onto or no FILE: HEAD)")
	cmd.Flags().StringVar(&q.Onto, "onto", "", "check what a merge into this `revision` would bring, by its rules")
	cmd.Flags().StringVar(&fetch, "fetch", "", "first fetch the commit's receipt from this `remote` or URL")
	cmd.Flags().StringSliceVar(&q.Allow, "allow", nil, "accept a caveat of this `kind`: "+strings.Join(config.Allowable(), ", "))
	cmd.Flags().BoolVar(&q.Rerun, "rerun", false, "run the final checks again, in the sandbox")
	portFlag(cmd, &q.Ports)
	return cmd
}

func (a *app) verify(ctx context.Context, e *engine.Engine, files []string, fetch string, q inspect.VerifyQuery) (*receipt.Verification, error) {
	var r *receipt.Receipt
	var err error
	switch {
	case len(files) == 0:
		q.Commit = cmp.Or(q.Commit, "HEAD")
		r, err = e.Inspect().FindReceipt(ctx, q.Commit, fetch)
	case fetch != "":
		err = problem.New(problem.Usage, "--fetch gets the receipt, so it cannot go with a FILE")
	default:
		r, err = a.readReceipt(files[0])
	}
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
	line("Gates", "%d, from %s to %s", v.Gates, v.Base.Short(), v.Subject.Commit.Short())
	if len(v.Missing) > 0 {
		line("Missing", "this clone lacks the commits of: %s", text.List(v.Missing, 5))
	}
	switch c := v.Commit; {
	case c == nil:
		line("Commit", "not compared; add --commit REV to tie the receipt to your code")
	case c.Outcome == receipt.Exact:
		line("Commit", "%s has exactly the gated tree", c.ID.Short())
	case c.Rechecked:
		line("Commit", "%s is the same change on %s, where the final checks passed when it was merged", c.ID.Short(), c.Base.Short())
	case c.Outcome == receipt.SameChange:
		line("Commit", "%s is the same change on another base, %s", c.ID.Short(), c.Base.Short())
	}
	if onto := v.Onto; onto != nil && v.Verified {
		line("Onto", "%s would gain nothing but the gated change", onto.Commit.Short())
		for _, command := range onto.Required {
			line("Required", "%s passed", command)
		}
		if onto.Moved {
			line("Note", "The target has commits that this one lacks, and no check has run on the two together.")
		}
	}
	for _, c := range v.Rerun {
		if c.Passed && c.Sandboxed {
			line("Rerun", "%s passed", c.Command)
		} else if c.Passed {
			line("Rerun", "%s passed, with your sandbox off", c.Command)
		}
	}
	for i, sentence := range v.Caveats {
		if caveat := (receipt.Caveat{Kind: v.CaveatKinds[i], Text: sentence}); caveat.VoidsTrust() {
			line("Caveat", "%s: %s", caveat.Kind, sentence)
		} else {
			line("Note", "%s", sentence)
		}
	}
	if v.Verified {
		fmt.Fprintln(&b, style.Tint(view.Good, "The receipt of run "+text.Line(v.Run)+" is verified."))
	}
	return b.String()
}
