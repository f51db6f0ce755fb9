package inspect

import (
	"context"
	"errors"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/sign"
	"belay/internal/text"
)

// VerifyQuery says what to ask of a receipt, beyond its signature and gates.
type VerifyQuery struct {
	Signers string // an allowed_signers file, in place of the keys that the user trusts
	Commit  string // a revision that should be the gated code
	Rerun   bool   // run the final checks again
	Ports   []int  // of the host's loopback, for those checks
}

// Verify checks a receipt against this clone. It opens no journal and moves no
// ref. Once the receipt itself has verified, a result comes with any error.
func (in *Inspector) Verify(ctx context.Context, r *receipt.Receipt, q VerifyQuery) (*receipt.Verification, error) {
	trusted := in.Store.Trusted
	if q.Signers != "" {
		trusted = func() (sign.Signers, error) { return sign.ReadSigners(q.Signers) }
	}
	signers, err := trusted()
	if err != nil {
		return nil, err
	}
	v, err := r.Verify(ctx, in.Repo, signers)
	if err != nil {
		return nil, err
	}
	on := cleanroom.Subject{Commit: v.Subject.Commit, Base: v.Base}
	if q.Commit != "" {
		if v.Commit, err = r.Compare(ctx, in.Repo, q.Commit); err != nil {
			return v, err
		}
		switch c := v.Commit; {
		case c.Outcome == receipt.Different:
			return v, problem.New(problem.Integrity, "commit %s is not the code that was gated: %s", text.Short(c.ID), c.Detail)
		case c.Outcome == receipt.SameChange && !q.Rerun:
			return v, problem.New(problem.Integrity, "commit %s is the same change on another base, %s, where the receipt's checks never ran",
				text.Short(c.ID), text.Short(c.Base)).Then("run the same command with --rerun")
		}
		on = cleanroom.Subject{Commit: v.Commit.ID, Base: v.Commit.Base}
	}
	if q.Rerun {
		v.Rerun, err = in.rerun(ctx, r.Predicate, on, q.Ports)
	}
	return v, err
}

// rerun takes only commands from the receipt. What they may read and write is the verifier's to say.
func (in *Inspector) rerun(ctx context.Context, p receipt.Predicate, on cleanroom.Subject, ports []int) (results run.Results, err error) {
	if on.Tree, err = in.Repo.Resolve(ctx, on.Commit+"^{tree}"); errors.Is(err, git.ErrNotFound) {
		return nil, problem.New(problem.Usage, "this clone lacks the receipt's commit %s, so there is nothing to run the checks on", text.Short(on.Commit)).
			Then("run the same command with --commit REV")
	} else if err != nil {
		return nil, err
	}
	// Setup is for the commit itself, since a shallow clone lacks the base.
	c := run.Contract{Base: on.Commit, Plan: plan.Plan{Checks: p.Final.Checks}}
	if err := errors.Join(in.Proposer.FillSetup(ctx, &c, append([]string{}, p.Setup...)), proposal.Terms{Ports: ports}.ApplySandbox(&c, in.Settings.Sandbox)); err != nil {
		return nil, err
	}
	// The verifier's logins and other directories are only for code that they have chosen to check out.
	if head, err := in.Repo.Head(ctx); err != nil || head.Commit != on.Commit && head.Commit != on.Base {
		c.Downloads, c.Dependencies = nil, nil
	}
	if c.Copy, err = in.Pool.Copied(ctx, in.Settings.Copy); err != nil {
		return nil, err
	}
	terms := cleanroom.TermsOf(c)
	terms.Fresh = true
	env, err := in.Rooms.Env(ctx, terms, cleanroom.Output{Redactor: in.Secrets.Redactor(c.Base, c.Copy), Started: in.Started})
	if err != nil {
		return nil, err
	}
	room := env.NewRoom("verify")
	defer room.Release()
	results, err = room.Check(ctx, on, p.Final.Checks, nil)
	if obstacle := cleanroom.Obstructed(results); obstacle != nil {
		err = obstacle
	} else if failure := results.Failure(); failure != nil {
		err = problem.New(problem.Integrity, "the checks do not pass on %s: %s",
			text.Short(on.Commit), strings.TrimSpace(failure.Fault()+"\n"+text.Block(failure.Tail)))
	}
	return results, cleanroom.Explain(err, c.Sandbox, "run the same command")
}
