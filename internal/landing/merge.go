package landing

import (
	"context"
	"slices"
	"strings"

	"belay/internal/cleanroom"
	"belay/internal/git"
	"belay/internal/plan"
	"belay/internal/problem"
	"belay/internal/run"
	"belay/internal/text"
)

// Merge fast-forwards the user's branch. If that has moved, the gates land on it again through the final checks.
func (l *Lander) Merge(ctx context.Context) error {
	var onto string
	var tip git.Hash
	var byHand []string
	l.ledger.Read(func(r *run.Run) {
		onto, tip = r.Onto, r.Tip()
		if r.Finalized == nil {
			byHand = []string{"belay finalize " + l.ledger.ID}
		}
		byHand = append(byHand, r.MergeCommand())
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
				return problem.New(problem.Blocked, "%s has moved, and was left as it is: %s", name, cause).Then("belay rebase " + l.ledger.ID)
			}
			return err
		}
	}
	if err := l.repo.MoveBranch(ctx, onto, from, merged.To); err != nil {
		cause, _ := problem.Parts(err)
		return problem.New(problem.Paused, "the merge must wait: %s", cause).Then("belay finalize " + l.ledger.ID + " --merge")
	}
	return l.ledger.Record(merged)
}

// landAgain replays each gate on another commit, and runs the final checks on the result.
func (l *Lander) landAgain(ctx context.Context, from, tip git.Hash) (to git.Hash, results run.Results, err error) {
	if has, err := l.repo.IsAncestor(ctx, tip, from); err != nil || has {
		return from, nil, err
	}
	if l.config.Contract.FollowUp != nil { // Its base may be on a remote's branch, which the local one lags behind.
		if behind, err := l.repo.IsAncestor(ctx, from, tip); err != nil || behind {
			return tip, nil, err
		}
	}
	var steps []run.Step
	var checks []plan.Check
	l.ledger.Read(func(r *run.Run) {
		for _, g := range r.Gates {
			steps = append(steps, r.Step(g.Step).Copy())
		}
		checks = r.ChecksFor(r.Final, from)
	})
	last, err := l.repo.Revision(ctx, string(from))
	if err != nil {
		return "", nil, err
	}
	for _, step := range steps {
		if last, err = l.landGateAgain(ctx, step, last); err != nil {
			return "", nil, err
		}
	}
	to = last.Commit
	if to == from {
		return to, nil, nil
	}
	results, err = l.config.Check(ctx, run.FinalID, cleanroom.Subject{Commit: to, Tree: last.Tree, Base: from}, checks)
	if failure := results.Failure(); err == nil && failure != nil {
		err = problem.New(problem.Blocked, "on top of it, %s\n%s", failure.Fault(), strings.TrimSpace(text.Block(text.Tail(failure.Tail, 2000))))
	}
	return to, results, err
}

// landGateAgain makes a gate's change on another commit, and gives the new tip.
func (l *Lander) landGateAgain(ctx context.Context, step run.Step, onto git.Head) (git.Head, error) {
	gate := step.Gate
	merged, err := l.repo.MergeAsGitWould(ctx, gate.From(), onto.Commit, gate.Commit)
	switch {
	case err != nil:
		return onto, err
	case len(merged.Conflicts) > 0:
		return onto, problem.New(problem.Blocked, "step %q conflicts with it in %s", step.ID, text.List(merged.Conflicts, 5))
	case merged.Tree == onto.Tree:
		return onto, nil
	}
	if err := l.vetRenames(ctx, step, onto.Commit, merged.Tree); err != nil {
		return onto, err
	}
	if gate.Since != "" {
		if onto, err = l.repo.Replay(ctx, git.ReplayRequest{From: gate.Since, To: gate.Commit, Onto: onto.Commit, Resolved: merged.Tree}); err != nil {
			return onto, err
		}
	}
	commit, err := l.completeWith(ctx, onto, merged.Tree, step)
	return git.Head{Commit: commit, Tree: merged.Tree}, err
}

// vetRenames refuses a merge that follows a rename to a file which the step may not change, and which no review saw.
func (l *Lander) vetRenames(ctx context.Context, step run.Step, onto, merged git.Hash) error {
	outside, err := l.outOfScope(ctx, step.Step, onto, merged)
	if err != nil {
		return err
	}
	if step.Gate.Since != "" { // The scope does not bound the commits that existed before.
		reviewed := step.Last().Paths()
		outside = slices.DeleteFunc(outside, func(path string) bool { return slices.Contains(reviewed, path) })
	}
	if len(outside) > 0 {
		return problem.New(problem.Blocked, "on top of it, step %q would change %s, outside its scope", step.ID, text.List(outside, 5))
	}
	return nil
}
