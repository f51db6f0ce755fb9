package cleanup

import (
	"context"
	"maps"
	"path"
	"slices"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/text"
)

// basesDir has a ref for each commit that a run was proposed on, which keeps that commit until the run has refs of its own.
const basesDir = "refs/belay/bases/"

// planBases finds the refs of bases that no open run needs.
func (cl *Cleaner) planBases(ctx context.Context, c *Plan) error {
	spent, err := cl.spentBases(ctx)
	if err != nil || len(spent) == 0 {
		return err
	}
	c.add(Item{Kind: "bases", Name: path.Clean(basesDir), Note: text.Count(len(spent), "ref") + " that no open run starts from",
		remove: func(ctx context.Context) error {
			still, err := cl.spentBases(ctx) // A run may have begun while the question was open.
			if err != nil {
				return err
			}
			return cl.Repo.UpdateRefs(ctx, slices.DeleteFunc(still, func(u git.RefUpdate) bool { return !slices.Contains(spent, u) })...)
		}})
	return nil
}

func (cl *Cleaner) spentBases(ctx context.Context) (deletions []git.RefUpdate, err error) {
	refs, err := cl.Repo.Refs(ctx, basesDir)
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	sound, err := cl.Store.VerifiedRuns()
	if err != nil {
		return nil, err
	}
	if all, _ := cl.Store.Runs(); len(all) != len(sound) {
		return nil, nil // A run that does not verify may need any of them once it is repaired.
	}
	for _, r := range sound {
		if r.IsOpen() || r.Live {
			for _, commit := range startingPoints(r) {
				delete(refs, basesDir+string(commit))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		deletions = append(deletions, git.RefUpdate{Name: name, Old: refs[name]})
	}
	return deletions, nil
}

// startingPoints are the commits that a run may yet start work from.
func startingPoints(r *run.Run) []git.Hash {
	commits := []git.Hash{r.Contract.Base}
	if r.LastApproved != nil { // A revision may be withdrawn.
		commits = append(commits, r.LastApproved.Base)
	}
	if f := r.Contract.FollowUp; f != nil {
		commits = append(commits, f.Tip)
	}
	return commits
}
