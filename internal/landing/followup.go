package landing

import (
	"context"

	"belay/internal/git"
	"belay/internal/run"
)

// FollowUpLander lands the steps of a run that takes over existing commits.
type FollowUpLander struct{ lander *Lander }

// ForFollowUp wraps l, which still lands every step except the one that covers the existing commits.
func ForFollowUp(l *Lander) *FollowUpLander { return &FollowUpLander{l} }

// Merge is Lander.Merge.
func (f *FollowUpLander) Merge(ctx context.Context) error { return f.lander.Merge(ctx) }

// Land signs one gate over the existing commits, and over one more if a worker added to them.
func (f *FollowUpLander) Land(ctx context.Context, step run.Step) (err error) {
	l := f.lander
	followUp, a := l.config.Contract.FollowUp, step.Last()
	if !followUp.Covers(step.ID) {
		return l.Land(ctx, step)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	last := git.Head{Commit: followUp.Start, Tree: followUp.StartTree}
	if followUp.Kind == run.Rebasing {
		if last, err = l.repo.Replay(ctx, git.ReplayRequest{From: followUp.From, To: followUp.Tip, Onto: a.Base, Resolved: a.Tree}); err != nil {
			return err
		}
	}
	claim := run.Claim{Run: l.ledger.ID, Step: step.ID, Since: a.Base, Tree: a.Tree, Reviewed: a.Tree}
	if claim.Commit, err = l.completeWith(ctx, last, a.Tree, step); err != nil {
		return err
	}
	if claim.Parent, err = l.repo.Resolve(ctx, string(claim.Commit)+"^"); err != nil {
		return err
	}
	if err := l.signGate(claim); err != nil {
		return err
	}
	return l.ledger.SyncBranch(context.WithoutCancel(ctx))
}

// completeWith gives a commit that has tree: last itself, or else the step's commit on top of it.
func (l *Lander) completeWith(ctx context.Context, last git.Head, tree git.Hash, step run.Step) (git.Hash, error) {
	if last.Tree == tree {
		return last.Commit, nil
	}
	return l.repo.Commit(ctx, tree, l.commitMessage(step), last.Commit)
}
