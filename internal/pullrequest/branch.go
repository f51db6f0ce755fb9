package pullrequest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/runstore"
)

// branchRuns are the runs of one branch, oldest first.
type branchRuns []*run.Run

// runsOn reads the runs of a branch from the journal.
func (p *Publisher) runsOn(branch string) (branchRuns, error) {
	all, err := p.Store.VerifiedRuns()
	all = slices.DeleteFunc(all, func(r *run.Run) bool { return r.Branch != branch })
	slices.SortStableFunc(all, func(a, b *run.Run) int { return a.Created.Compare(b.Created) })
	return all, err
}

func hasReceipt(r *run.Run) bool { return r.Finalized != nil && r.Finalized.Receipt != "" }

// latest is the newest run that has a receipt, or nil.
func (runs branchRuns) latest() *run.Run {
	if len(runs) == 0 {
		return nil
	}
	return runstore.LatestByBranch(runs)[runs[0].Branch]
}

// ticket is the issue that the branch is for, or nil.
func (runs branchRuns) ticket() (found *run.Ticket) {
	for _, r := range runs {
		if hasReceipt(r) {
			found = cmp.Or(r.Contract.Ticket, found)
		}
	}
	return found
}

// targetName is the name of the branch that the work started from, or "".
func targetName(r *run.Run) string {
	if rest, tracking := strings.CutPrefix(r.Onto, "refs/remotes/"); tracking {
		_, name, _ := strings.Cut(rest, "/")
		return name
	}
	return strings.TrimPrefix(r.Onto, "refs/heads/")
}

// rebasedInto tells whether finalized rebases carried the work of a commit into tip. No other commit may be discarded by a push.
func (p *Publisher) rebasedInto(ctx context.Context, runs branchRuns, commit, tip git.Hash) (bool, error) {
	copies := []string{string(commit)}
	for _, r := range runs {
		if f := r.Contract.FollowUp; hasReceipt(r) && f != nil && f.Kind == run.Rebasing {
			took, err := p.hasAny(ctx, f.Tip, copies)
			if err != nil {
				return false, err
			}
			if took {
				copies = append(copies, string(r.Tip()))
			}
		}
	}
	return p.hasAny(ctx, tip, copies)
}

// hasAny tells whether one of some commits is in the history of tip.
func (p *Publisher) hasAny(ctx context.Context, tip git.Hash, commits []string) (bool, error) {
	for _, commit := range commits {
		if has, err := p.Repo.IsAncestor(ctx, git.Hash(commit), tip); err != nil || has {
			return has, err
		}
	}
	return false, nil
}

// isOwnReceipt tells whether a run in the journal has ever had this receipt. Nobody else's may be replaced.
// A renewal gives a commit a second receipt, and so does gating it again, which may be on another branch.
func (p *Publisher) isOwnReceipt(blob git.Hash) (bool, error) {
	all, err := p.Store.VerifiedRuns()
	for _, r := range all {
		for _, e := range r.Events {
			first, isFirst := e.Body.(*run.Finalized)
			renewed, isRenewed := e.Body.(*run.ReceiptRenewed)
			if isFirst && first.Receipt == blob || isRenewed && renewed.Receipt == blob {
				return true, nil
			}
		}
	}
	return false, err
}
