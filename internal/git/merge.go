package git

import (
	"context"
	"slices"
)

// MergeResult is a merged tree. Where there are conflicts, its files hold markers.
type MergeResult struct {
	Tree      string
	Conflicts []string
}

// Merge combines what ours and theirs each changed since base, whatever their history.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs string) (MergeResult, error) {
	// Git 2.39 takes no explicit base, so the three trees get a history that implies it.
	var commits []string
	for _, rev := range []string{base, ours, theirs} {
		c := r.commitTree(rev, "merge", commits[:min(len(commits), 1)]...)
		for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
			c = c.setenv(role+"_NAME=belay", role+"_EMAIL=belay@localhost", role+"_DATE=@1 +0000")
		}
		id, err := c.line(ctx)
		if err != nil {
			return MergeResult{}, err
		}
		commits = append(commits, id)
	}
	// Following a renamed directory would move a new file to a path that nobody approved.
	records, err := r.objects("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", commits[1], commits[2]).with(
		"merge.directoryRenames", "false", "merge.renames", "true", "merge.renameLimit", "7000", "merge.default", "text",
		"merge.renormalize", "false", "merge.conflictStyle", "merge", "diff.algorithm", "histogram",
	).records(ctx)
	if err != nil && (!saidNo(err) || len(records) < 2) {
		return MergeResult{}, err
	}
	return MergeResult{Tree: records[0], Conflicts: records[1:]}, nil
}

// SameChange tells whether making change A on fromB gives exactly toB.
func (r *Repo) SameChange(ctx context.Context, fromA, toA, fromB, toB string) (bool, error) {
	a, err := r.Changes(ctx, fromA, toA)
	if err != nil {
		return false, err
	}
	b, err := r.Changes(ctx, fromB, toB)
	if err != nil {
		return false, err
	}
	if same := slices.Equal(a, b); same || len(b) == 0 {
		return same, nil
	}
	merged, err := r.Merge(ctx, fromA, fromB, toA)
	if err != nil || len(merged.Conflicts) > 0 {
		return false, err
	}
	left, err := r.Changes(ctx, merged.Tree, toB)
	return err == nil && len(left) == 0, err
}
