package receipt

import (
	"errors"
	"fmt"
	"slices"

	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/run"
	"belay/internal/sign"
)

// verifyGates checks that signed gates lead from the base to the subject, each on
// passing evidence. It gives the key that signed each gate.
func (s Statement) verifyGates() ([]string, error) {
	p := s.Predicate
	if len(p.Gates) == 0 {
		return nil, invalid("the receipt has no gates")
	}
	ungated, approved := map[string]Step{}, map[string]bool{}
	for _, step := range p.Steps {
		ungated[step.ID] = step
	}
	for _, a := range p.Acts {
		approved[a.Digest] = approved[a.Digest] || a.Kind == "approved"
	}
	keys := make([]string, len(p.Gates))
	last := run.Claim{Commit: p.Base}
	for i, g := range p.Gates {
		var err error
		switch keys[i], err = sign.Verify(g.Message(), g.Signature); {
		case err != nil:
		case !git.IsID(string(g.Parent)) || !git.IsID(string(g.Commit)) || !git.IsID(string(g.Tree)):
			err = errors.New("it names no commit and tree")
		case g.Run != p.Run:
			err = fmt.Errorf("it belongs to the run %q", g.Run)
		case g.From() != last.Commit || g.Seq < last.Seq || g.Seq > p.Journal.Seq:
			err = errors.New("a gate before it is missing or out of order")
		case !approved[g.Contract]:
			err = errors.New("its plan was never approved")
		default:
			err = verifyEvidence(g.Claim, ungated[g.Step])
		}
		if err != nil {
			return nil, invalid("the gate of step %q is not valid: %w", g.Step, err)
		}
		delete(ungated, g.Step)
		last = g.Claim
	}
	if s.Code() != (Code{last.Commit, last.Tree}) {
		return nil, invalid("the gates end at %s, not at the receipt's subject: a gate is missing", last.Commit.Short())
	}
	for _, step := range p.Steps {
		// A script that ran again need not have asked for every step that it once added.
		if _, open := ungated[step.ID]; open && p.Workflow == nil {
			return nil, invalid("step %q has no gate", step.ID)
		}
	}
	if err := p.Final.verify(last.Tree, len(p.Gates) > 1); err != nil {
		return nil, invalid("the final gate is not valid: %w", err)
	}
	return keys, nil
}

// verifyEvidence checks that the step's last attempt is the one that was gated, and that it passed
// its checks and review. If another tree landed, that must be a clean merge which passed the checks too.
func verifyEvidence(g run.Claim, step Step) error {
	a := step.Last()
	switch {
	case a == nil || a.Tree != g.Reviewed:
		return errors.New("no attempt has the tree that it says was reviewed")
	case step.Prove && (a.Proof == nil || !a.Proof.Succeeded()):
		return errors.New("its tests were not shown to fail without the change")
	case step.Human && a.Answer == nil:
		return errors.New("no person approved it")
	case g.Since != "" && (a.Base != g.Since || g.Tree != g.Reviewed):
		return errors.New("its review did not see all of the commits that it covers")
	case g.Tree == g.Reviewed:
	case a.Combined == nil || len(a.Combined.Conflicts) > 0:
		return errors.New("the tree that landed is no clean merge of the one that was reviewed")
	default:
		if err := verifyChecks(step.Checks, a.Combined.Results, g.Tree); err != nil {
			return err
		}
	}
	if err := verifyChecks(step.Checks, a.Checks, a.Tree); err != nil {
		return err
	}
	return a.verifyReview()
}

// verify checks the final gate. With a single step it needs no review, because that step's covered everything.
func (f Final) verify(tree git.Hash, several bool) error {
	if f.Attempt == nil || f.Attempt.Tree != tree {
		return errors.New("it does not concern the receipt's subject")
	}
	if err := verifyChecks(f.Checks, f.Attempt.Checks, tree); err != nil || !several {
		return err
	}
	return f.Attempt.verifyReview()
}

func verifyChecks(checks []plan.Check, results run.Results, tree git.Hash) error {
	if failure := results.Failure(); failure != nil {
		return errors.New(failure.Fault())
	}
	for _, c := range checks {
		if !slices.ContainsFunc(results, func(r run.CheckResult) bool { return r.Command == c.Run && r.Tree == tree }) {
			return fmt.Errorf("%q did not run on its tree", c.Run)
		}
	}
	return nil
}

func (a *Attempt) verifyReview() error {
	switch {
	case a.Verdict == nil || a.Verdict.Decision != run.Pass && a.Verdict.Decision != run.Human:
		return errors.New("no review passed it")
	case a.Answer != nil && !a.Answer.Approve:
		return errors.New("a person rejected it")
	case a.Answer == nil && (a.Verdict.Decision == run.Human || len(a.Holds) > 0):
		return errors.New("no person approved it")
	}
	return nil
}
