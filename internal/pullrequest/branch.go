package pullrequest

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/run"
	"belay/internal/runstore"
)

// branchRuns are the runs of one branch, oldest first.
type branchRuns []*run.Run

// runsOn reads the runs of a branch from the journal.
func (p *Publisher) runsOn(branch string) (branchRuns, error) {
	all, err := p.Store.SoundRuns()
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

// rebasedAway tells whether a finalized rebase took over the work of a commit. No other commit may be discarded by a push.
func (p *Publisher) rebasedAway(ctx context.Context, runs branchRuns, commit string) (bool, error) {
	for _, r := range runs {
		if f := r.Contract.FollowUp; hasReceipt(r) && f != nil && f.Kind == run.Rebasing {
			if took, err := p.Repo.IsAncestor(ctx, commit, f.Tip); err != nil || took {
				return took, err
			}
		}
	}
	return false, nil
}
