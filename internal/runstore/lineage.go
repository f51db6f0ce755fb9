package runstore

import (
	"context"
	"time"

	"belay/internal/run"
)

// LatestOn gives the run that was last finalized with a receipt on a branch, or nil.
func (s *Store) LatestOn(ctx context.Context, branch string) (*run.Run, error) {
	runs, err := s.VerifiedRuns()
	if err != nil {
		return nil, err
	}
	latest := LatestByBranch(runs)[branch]
	if latest == nil {
		return nil, nil
	}
	return s.Load(ctx, latest.ID)
}

// LatestByBranch picks, for each branch, the run that was last finalized with a receipt.
func LatestByBranch(runs []*run.Run) map[string]*run.Run {
	latest := map[string]*run.Run{}
	for _, r := range runs {
		if r.Finalized == nil || r.Finalized.Receipt == "" {
			continue
		}
		// A child is newer than its parent, whatever the clock said.
		if other := latest[r.Branch]; other == nil || isChild(r, other) || !isChild(other, r) && finalizedAt(r).After(finalizedAt(other)) {
			latest[r.Branch] = r
		}
	}
	return latest
}

func isChild(r, of *run.Run) bool {
	return r.Contract.FollowUp != nil && r.Contract.FollowUp.Parent == of.ID
}

func finalizedAt(r *run.Run) (at time.Time) {
	for _, e := range r.Events {
		if _, is := e.Body.(*run.Finalized); is {
			at = e.Time
		}
	}
	return at
}
