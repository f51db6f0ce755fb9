package landing

import (
	"context"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Merge fast-forwards the user's branch. If that has moved, the gates land on it again through the final checks.
func (l *Lander) Merge(ctx context.Context) error {
	var onto, tip string
	var byHand []string
	l.ledger.Read(func(r *run.Run) {
		if onto, tip = r.Onto, r.Tip(); r.Finalized == nil {
			byHand = []string{"belay finalize " + l.ledger.ID}
		}
		byHand = append(byHand, "git merge "+r.Branch)
	})
	name := strings.TrimPrefix(onto, "refs/heads/")
	from, err := l.repo.Lookup(ctx, onto)
	if err != nil {
		return err
	}
	if from == "" {
		return problem.New(problem.Blocked, "the branch %s, where the run began, is gone", name).Then(byHand...)
	}
	merged := &run.Merged{Branch: name, From: from, To: tip}
	if from != l.config.Contract.Base {
		if merged.To, merged.Results, err = l.landAgain(ctx, from, tip); err != nil {
			if problem.KindOf(err) == problem.Blocked {
				cause, _ := problem.Parts(err)
				return problem.New(problem.Blocked, "%s has moved, and was left as it is: %s", name, cause).Then(byHand...)
			}
			return err
		}
	}
	if merged.To != from {
		if err := l.repo.FastForward(ctx, onto, from, merged.To); err != nil {
			cause, _ := problem.Parts(err)
			return problem.New(problem.Paused, "the merge must wait: %s", cause).Then("belay finalize " + l.ledger.ID + " --merge")
		}
	}
	return l.ledger.Record(merged)
}

// landAgain replays each gate on another commit, and runs the final checks on the result.
func (l *Lander) landAgain(ctx context.Context, from, tip string) (to string, results run.Results, err error) {
	if has, err := l.repo.IsAncestor(ctx, tip, from); err != nil || has {
		return from, nil, err
	}
	var steps []run.Step
	var checks []plan.Check
	l.ledger.Read(func(r *run.Run) {
		for _, g := range r.Gates {
			steps = append(steps, r.Step(g.Step).Copy())
		}
		checks = r.ChecksFor(r.Final, from)
	})
	tree, err := l.repo.Resolve(ctx, from+"^{tree}")
	if err != nil {
		return "", nil, err
	}
	to = from
	for _, step := range steps {
		merged, err := l.repo.Merge(ctx, step.Gate.Parent, to, step.Gate.Commit)
		switch {
		case err != nil:
			return "", nil, err
		case len(merged.Conflicts) > 0:
			return "", nil, problem.New(problem.Blocked, "step %q conflicts with it in %s", step.ID, text.List(merged.Conflicts, 5))
		case merged.Tree == tree:
			continue
		}
		outside, err := l.outOfScope(ctx, step.Step, to, merged.Tree)
		if err != nil {
			return "", nil, err
		}
		if len(outside) > 0 {
			return "", nil, problem.New(problem.Blocked, "on top of it, step %q would change %s, outside its scope", step.ID, text.List(outside, 5))
		}
		if to, err = l.repo.Commit(ctx, merged.Tree, l.commitMessage(step), to); err != nil {
			return "", nil, err
		}
		tree = merged.Tree
	}
	if to == from {
		return to, nil, nil
	}
	if results, err = l.config.Check(ctx, run.FinalID, cleanroom.Subject{Commit: to, Tree: tree, Base: from}, checks); err == nil && results.Failure() != nil {
		failure := results.Failure()
		err = problem.New(problem.Blocked, "on top of it, %s\n%s", failure.Fault(), strings.TrimSpace(text.Block(text.Tail(failure.Tail, 2000))))
	}
	return to, results, err
}
