package cleanup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belay/internal/git"
	"belay/internal/run"
	"belay/internal/runstore"
	"belay/internal/text"
)

// planRefs finds the branches and snapshots of finished runs whose work the user has merged.
func (cl *Cleaner) planRefs(ctx context.Context, c *Plan, runs []*run.Run) error {
	refs, err := cl.Repo.Refs(ctx, "refs/heads/", "refs/remotes/", run.RefsPrefix)
	if err != nil {
		return err
	}
	head, _ := cl.Repo.Head(ctx) // a branch with no commits has merged nothing
	owners, busy := branchOwners(runs)
	for _, r := range runs {
		// A later run on the branch has all of this one's work, though perhaps in other commits.
		owner, branch, snapshots := cmp.Or(owners[r.Branch], r), "", spentSnapshots(r, refs)
		if owners[r.Branch] == r && !busy[r.Branch] && strings.HasPrefix(r.Branch, "belay/") { // A branch that was only gated is the user's own.
			branch = string(refs[r.BranchRef()])
		}
		if r.IsOpen() || r.Live || branch == "" && len(snapshots) == 0 {
			continue
		}
		var into []git.Hash
		for _, ref := range slices.Compact([]string{owner.Onto, head.Branch}) {
			if refs[ref] != "" && !strings.HasPrefix(ref, "refs/heads/belay/") && ref != r.BranchRef() {
				into = append(into, refs[ref])
			}
		}
		merged, err := cl.isMerged(ctx, owner, owner.Tip(), into)
		if err != nil {
			return err
		}
		if branch != "" {
			item, err := cl.branchItem(ctx, r, refs, merged, into)
			if err != nil {
				return err
			}
			c.add(item)
		}
		if merged && len(snapshots) > 0 && (owner == r || r.Finalized != nil) {
			c.add(Item{
				Kind: "snapshots", Name: r.Ref("steps"), Note: text.Count(len(snapshots), "ref") + " of merged steps",
				remove: func(ctx context.Context) error { return cl.Repo.UpdateRefs(ctx, snapshots...) },
			})
		}
	}
	return nil
}

// branchOwners picks the one run that speaks for each branch: the last to be finalized, or else the
// one that made it. busy has the branches on which a run is still open.
func branchOwners(runs []*run.Run) (owners map[string]*run.Run, busy map[string]bool) {
	owners, busy = runstore.LatestByBranch(runs), map[string]bool{}
	for _, r := range runs {
		busy[r.Branch] = busy[r.Branch] || r.IsOpen() || r.Live
		if f := r.Contract.FollowUp; owners[r.Branch] == nil && (f == nil || f.BranchAt == "") {
			owners[r.Branch] = r
		}
	}
	return owners, busy
}

// spentSnapshots deletes the attempts that a gate supersedes. One that set something aside is the only copy of that.
func spentSnapshots(r *run.Run, refs map[string]git.Hash) (deletions []git.RefUpdate) {
	for _, s := range r.Steps {
		for _, a := range s.Attempts {
			if s.Gate != nil && a.Whole == "" && refs[a.Ref] == a.Commit {
				deletions = append(deletions, git.RefUpdate{Name: a.Ref, Old: a.Commit})
			}
		}
	}
	if f := r.Contract.FollowUp; f != nil && len(r.Gates) > 0 {
		for name, commit := range map[string]git.Hash{r.Ref("existing"): f.Tip, r.Ref("start"): f.Start} {
			if refs[name] == commit {
				deletions = append(deletions, git.RefUpdate{Name: name, Old: commit})
			}
		}
	}
	return deletions
}

func (cl *Cleaner) branchItem(ctx context.Context, r *run.Run, refs map[string]git.Hash, merged bool, into []git.Hash) (item Item, err error) {
	ref := r.BranchRef()
	at := refs[ref]
	item = Item{Kind: "branch", Name: r.Branch, Note: "it is not merged"}
	if at != r.Tip() { // the user has extended or rebased it
		merged, err = cl.isMerged(ctx, r, at, into)
	}
	if err != nil || !merged {
		return item, err
	}
	where, err := cl.Repo.CheckedOut(ctx, ref)
	if where != "" {
		item.Note = "it is checked out in " + where
		return item, err
	}
	item.Note, item.remove = "merged", func(ctx context.Context) error {
		where, err := cl.Repo.CheckedOut(ctx, ref) // the question may have been open for long
		if err != nil {
			return err
		}
		if where != "" {
			return runstore.CheckedOutError(r.Branch, where).Then("belay clean")
		}
		updates := []git.RefUpdate{{Name: ref, Old: at}}
		if at == r.Tip() && refs[r.Ref("tip")] == "" && len(r.Gates) > 0 {
			updates = append(updates, git.RefUpdate{Name: r.Ref("tip"), New: at})
		}
		return cl.Repo.UpdateRefs(ctx, updates...)
	}
	return item, err
}

// isMerged reports that one of the commits into contains commit. The gates'
// own tip, which a ref keeps, also counts if it was rebased or squashed there.
func (cl *Cleaner) isMerged(ctx context.Context, r *run.Run, commit git.Hash, into []git.Hash) (bool, error) {
	needed := []git.Hash{commit, r.Contract.Base}
	if r.Merged != nil {
		needed = append(needed, r.Merged.To)
	}
	gone, err := cl.Repo.Absent(ctx, needed)
	if err != nil || gone[commit] {
		return false, err
	}
	own := commit == r.Tip() && !gone[r.Contract.Base]
	forms := []git.Hash{commit}
	if own && r.Merged != nil && !gone[r.Merged.To] {
		forms = append(forms, r.Merged.To)
	}
	for _, target := range into {
		for _, form := range forms {
			if has, err := cl.Repo.IsAncestor(ctx, form, target); err != nil || has {
				return has, err
			}
		}
		if !own || len(r.Contract.Dirty) > 0 || target == r.Contract.Base {
			continue
		}
		merged, err := cl.Repo.Merge(ctx, r.Contract.Base, target, commit)
		if err != nil {
			return false, err
		}
		if tree, err := cl.Repo.Resolve(ctx, target.TreeOf()); err != nil || len(merged.Conflicts) == 0 && merged.Tree == tree {
			return err == nil, err
		}
	}
	return false, nil
}
