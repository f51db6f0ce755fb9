package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/config"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/proposal"
	"belay/internal/receipt"
	"belay/internal/run"
	"belay/internal/text"
)

// VerifyQuery says what to ask of a receipt, beyond its signature and gates.
type VerifyQuery struct {
	Signers string   // an allowed_signers file, in place of the keys that the target or the user trusts
	Commit  string   // a revision that should be the gated code
	Onto    string   // a revision that Commit is to be merged into, and whose rules apply
	Allow   []string // kinds of caveat to accept
	Rerun   bool     // run the final checks again
	Ports   []int    // of the host's loopback, for those checks
}

// Verify checks a receipt against this clone. It needs no journal and moves no
// ref. Once the receipt itself has verified, a result comes with any error.
func (in *Inspector) Verify(ctx context.Context, r *receipt.Receipt, q VerifyQuery) (*receipt.Verification, error) {
	for _, kind := range q.Allow {
		if !slices.Contains(config.Allowable(), kind) {
			return nil, problem.New(problem.Usage, "--allow takes one of %s, not %q", strings.Join(config.Allowable(), ", "), kind)
		}
	}
	onto, err := in.readTarget(ctx, q.Onto)
	if err != nil {
		return nil, err
	}
	var rev git.Hash // the commit, once there is a target to compare it with
	if q.Onto != "" {
		if rev, err = receipt.ResolveCommit(ctx, in.Repo, cmp.Or(q.Commit, "HEAD")); err != nil {
			return nil, err
		}
		q.Commit = string(rev)
	}
	signers, err := in.signers(ctx, q.Signers, onto, rev)
	if err != nil {
		return nil, err
	}
	v, err := r.Verify(ctx, in.Repo, signers)
	if err != nil {
		return nil, err
	}
	on := cleanroom.Subject{Commit: v.Subject.Commit, Base: v.Base}
	if q.Commit != "" {
		if err := in.compare(ctx, r, v, q, onto); err != nil {
			return v, err
		}
		on = cleanroom.Subject{Commit: v.Commit.ID, Base: v.Commit.Base}
	}
	if err := v.RequireAllowed(slices.Concat(q.Allow, onto.allow)); err != nil {
		return v, err
	}
	var missing []plan.Check
	if len(onto.required) > 0 {
		missing = r.NotPassed(onto.required, in.Secrets.Redactor(onto.commit, nil).String)
	}
	if q.Rerun {
		v.Rerun, err = in.rerun(ctx, r.Predicate, missing, on, q.Ports)
	} else if len(missing) > 0 {
		err = problem.New(problem.Integrity, "the target requires checks that the receipt's final gate did not run: %s", text.List(plan.Commands(missing), 5)).
			Then("run the same command with --rerun")
	}
	return v, err
}

// compare records in v how the commit relates to the gated code. It fails unless the checks have run on it, or are about to.
func (in *Inspector) compare(ctx context.Context, r *receipt.Receipt, v *receipt.Verification, q VerifyQuery, onto target) (err error) {
	if onto.commit == "" {
		v.Commit, err = r.Compare(ctx, in.Repo, q.Commit)
	} else {
		v.Commit, v.Onto, err = in.compareOnto(ctx, r, git.Hash(q.Commit), onto)
	}
	if err != nil {
		return err
	}
	c := v.Commit
	if c.Outcome == receipt.SameChange {
		r.NoteMerge(c, in.mergeOf(ctx, r))
	}
	switch {
	case c.Outcome == receipt.Different:
		return problem.New(problem.Integrity, "commit %s is not the code that was gated: %s", c.ID.Short(), c.Detail)
	case c.Outcome == receipt.SameChange && !c.Rechecked && !q.Rerun:
		return problem.New(problem.Integrity, "commit %s is the same change on another base, %s, where the receipt's checks never ran",
			c.ID.Short(), c.Base.Short()).Then("run the same command with --rerun")
	}
	return nil
}

func (in *Inspector) compareOnto(ctx context.Context, r *receipt.Receipt, commit git.Hash, t target) (*receipt.Comparison, *receipt.Onto, error) {
	c, err := r.CompareOnto(ctx, in.Repo, string(commit), t.commit)
	if err != nil {
		return nil, nil, err
	}
	current, err := in.Repo.IsAncestor(ctx, t.commit, commit)
	return c, &receipt.Onto{Commit: t.commit, Required: plan.Commands(t.required), Moved: !current}, err
}

// rerun runs the final checks, and then the further ones. It takes only commands and their known
// failures from the receipt. What they may read and write is the verifier's to say.
func (in *Inspector) rerun(ctx context.Context, p receipt.Predicate, further []plan.Check, on cleanroom.Subject, ports []int) (results run.Results, err error) {
	if on.Tree, err = in.Repo.Resolve(ctx, on.Commit.TreeOf()); errors.Is(err, git.ErrNotFound) {
		return nil, problem.New(problem.Usage, "this clone lacks the receipt's commit %s, so there is nothing to run the checks on", on.Commit.Short()).
			Then("run the same command with --commit REV")
	} else if err != nil {
		return nil, err
	}
	checks := slices.Concat(p.Final.Checks, further)
	// Setup is for the commit itself, since a shallow clone lacks the base.
	c := run.Contract{Base: on.Commit, Plan: plan.Plan{Checks: checks}}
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
	results, err = room.Check(ctx, on, checks, p.Final.Attempt.Checks)
	if obstacle := cleanroom.Obstructed(results); obstacle != nil {
		err = obstacle
	} else if failure := results.Failure(); failure != nil {
		err = problem.New(problem.Integrity, "the checks do not pass on %s: %s",
			on.Commit.Short(), strings.TrimSpace(failure.Fault()+"\n"+text.Block(failure.Tail)))
	}
	return results, cleanroom.Explain(err, c.Sandbox, "run the same command")
}
