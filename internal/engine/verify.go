package engine

import (
	"context"
	"errors"
	"strings"

	"belay/internal/git"
	"belay/internal/problem"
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
}

// Verify checks a receipt against this clone. It opens no journal and moves no
// ref. Once the receipt itself has verified, a result comes with any error.
func (e *Engine) Verify(ctx context.Context, r *receipt.Receipt, q VerifyQuery) (*receipt.Verification, error) {
	signers, err := e.signers(q.Signers)
	if err != nil {
		return nil, err
	}
	v, err := r.Verify(ctx, e.Repo, signers)
	if err != nil {
		return nil, err
	}
	on := subject{v.Subject.Commit, v.Subject.Tree, v.Base}
	if q.Commit != "" {
		if v.Commit, err = r.Compare(ctx, e.Repo, q.Commit); err != nil {
			return v, err
		}
		switch c := v.Commit; {
		case c.Outcome == receipt.Different:
			return v, problem.New(problem.Integrity, "commit %s is not the code that was gated: %s", text.Short(c.ID), c.Detail)
		case c.Outcome == receipt.SameChange && !q.Rerun:
			return v, problem.New(problem.Integrity, "commit %s is the same change on another base, %s, where the receipt's checks never ran",
				text.Short(c.ID), text.Short(c.Base)).Then("run the same command with --rerun")
		}
		on = subject{commit: v.Commit.ID, base: v.Commit.Base}
	}
	if q.Rerun {
		v.Rerun, err = e.rerun(ctx, r.Predicate, on)
	}
	return v, err
}

func (e *Engine) signers(file string) (sign.Signers, error) {
	if file != "" {
		return sign.ReadSigners(file)
	}
	return sign.Trusted(e.Dirs.Config, e.Settings.SigningKey)
}

// rerun takes only commands from the receipt. What they may read and write is the verifier's to say.
func (e *Engine) rerun(ctx context.Context, p receipt.Predicate, on subject) (results run.Results, err error) {
	if on.tree, err = e.Repo.Resolve(ctx, on.commit+"^{tree}"); errors.Is(err, git.ErrNotFound) {
		return nil, problem.New(problem.Usage, "this clone lacks the receipt's commit %s, so there is nothing to run the checks on", text.Short(on.commit)).
			Then("run the same command with --commit REV")
	} else if err != nil {
		return nil, err
	}
	// Nothing here reads the base, which a shallow clone lacks.
	terms := run.Contract{Base: on.commit, Setup: p.Setup, Sandbox: e.Settings.Sandbox}
	if terms.Copy, err = e.pool.Copied(ctx, e.Settings.Copy); err != nil {
		return nil, err
	}
	if err := e.probe(ctx, terms.Sandbox); err != nil {
		return nil, err
	}
	room := &room{site: e.newSite(terms, ""), who: "verify"}
	defer room.release()
	if err := room.prepare(ctx, on.commit, true); err != nil {
		return nil, err
	}
	for _, c := range p.Final.Checks {
		result, err := room.checkOne(ctx, on, c)
		if err != nil {
			return results, err
		}
		result.Tree, result.Base = on.tree, on.base
		if results = append(results, result); !result.Passed {
			return results, problem.New(problem.Integrity, "the checks do not pass on %s: %s",
				text.Short(on.commit), strings.TrimSpace(result.Fault()+"\n"+text.Block(result.Tail)))
		}
	}
	return results, nil
}
