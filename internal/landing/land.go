package landing

import (
	"context"
	"slices"

	"belay/internal/cleanroom"
	"belay/internal/commitinfo"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
)

// commitOnto makes the commit that an attempt would land as on top of tip. If that takes a
// merge, combined describes it. If the merge conflicts, changes nothing or leaves the scope, there is no commit.
func (l *Lander) commitOnto(ctx context.Context, step run.Step, tip git.Hash) (combined *run.Combined, commit git.Hash, err error) {
	a := step.Last()
	if tip == a.Base {
		commit, err = l.repo.Commit(ctx, a.Tree, l.commitMessage(step), tip)
		return nil, commit, err
	}
	merged, err := l.repo.Merge(ctx, a.Base, tip, a.Commit)
	if err != nil {
		return nil, "", err
	}
	before, err := l.repo.Resolve(ctx, tip.TreeOf())
	if err != nil {
		return nil, "", err
	}
	combined = &run.Combined{Step: step.ID, Attempt: a.Number, Onto: tip, Tree: merged.Tree, Conflicts: merged.Conflicts, Empty: merged.Tree == before}
	if combined.FailureReason() != "" {
		return combined, "", nil
	}
	if combined.Conflicts, err = l.outOfScope(ctx, step.Step, tip, merged.Tree); err != nil || len(combined.Conflicts) > 0 {
		return combined, "", err
	}
	commit, err = l.repo.Commit(ctx, merged.Tree, l.commitMessage(step), tip)
	return combined, commit, err
}

// outOfScope lists what a merge changed that the step may not: a merge follows renames.
// The protected files that a person approved with its attempt may land.
func (l *Lander) outOfScope(ctx context.Context, step plan.Step, onto, merged git.Hash) (paths []string, err error) {
	base, err := commitinfo.NewCache(l.repo).Get(ctx, onto)
	if err != nil {
		return nil, err
	}
	changes, err := l.repo.Changes(ctx, onto, merged)
	contract := l.config.Contract
	scope := plan.NewScopeIn(base.Files, step, slices.Concat(contract.Plan.AllChecks(), contract.Commits.Commands()), contract.Protected)
	state, _ := l.ledger.Step(step.ID)
	for _, c := range changes {
		if scope.Refuses(c.Path, !c.Added()) != "" && !slices.Contains(state.Last().Proposed, c.Path) {
			paths = append(paths, c.Path)
		}
	}
	return paths, err
}

// signGate signs a gate over the journal's head, and makes it durable before the branch moves.
func (l *Lander) signGate(claim run.Claim) error {
	signer, err := l.config.Store.Signer()
	if err != nil {
		return err
	}
	l.ledger.Read(func(r *run.Run) { claim.Contract, claim.Seq, claim.Hash = r.Digest, r.Head().Seq, r.Head().Hash })
	signature, err := signer.Sign(claim.Message())
	if err != nil {
		return err
	}
	return l.ledger.DecideDurably(func(r *run.Run) ([]run.Body, error) {
		step := r.Step(claim.Step)
		if r.Next(step) != run.Land || step.Last().Tree != claim.Reviewed || !r.Approved() {
			return nil, problem.New(problem.Paused, "step %q changed while it was landing", claim.Step)
		}
		return []run.Body{&run.Gated{Gate: run.Gate{Claim: claim, Signature: signature}}}, r.RequireOpen()
	})
}

// checkOther runs the checks of another step than the one that is landing. They are first compared
// with the run's base, whose results are known already, so that the final gate can reuse a pass.
// A failure is judged against the commit's parent, since an earlier step may have fixed what failed on the base.
func (l *Lander) checkOther(ctx context.Context, step string, on cleanroom.Subject, checks []plan.Check) (run.Results, error) {
	whole := on
	whole.Base = l.config.Contract.Base
	results, err := l.config.CheckApart(ctx, step, whole, checks)
	if slices.ContainsFunc(results, func(r run.CheckResult) bool { return !r.Passed || r.Exit != 0 }) {
		return l.config.CheckApart(ctx, step, on, checks)
	}
	return results, err
}
