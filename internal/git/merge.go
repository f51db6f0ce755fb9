package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// MergeResult is a merged tree. Where lines conflict, its files hold markers.
type MergeResult struct {
	Tree      Hash
	Conflicts []string

	examined []string // the paths that conflict, or whose contents were merged
}

// Merge combines what ours and theirs each changed since base, whatever their history.
// Its result is the same in every clone, as no attribute or setting counts.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs Hash) (MergeResult, error) {
	ours, theirs, err := r.standIns(ctx, base, ours, theirs)
	if err != nil {
		return MergeResult{}, err
	}
	return readMerge(ctx, r.plainMerge(ours, theirs))
}

// standIns gives commits with the trees of ours and theirs, whose merge base has the tree of base.
// Git 2.39 takes no explicit base.
func (r *Repo) standIns(ctx context.Context, base, ours, theirs Hash) (_, _ Hash, err error) {
	const date = "@1 +0000" // With a fixed date, a repeated merge writes no new objects.
	if base, err = r.standIn(ctx, base, date); err != nil {
		return "", "", err
	}
	if ours, err = r.standIn(ctx, ours, date, base); err != nil {
		return "", "", err
	}
	theirs, err = r.standIn(ctx, theirs, date, base)
	return ours, theirs, err
}

// standIn writes a commit that only serves a merge. An empty date is now.
func (r *Repo) standIn(ctx context.Context, tree Hash, date string, parents ...Hash) (Hash, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "merge"}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	c := r.git(append(args, "--end-of-options", tree.TreeOf())...)
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		c = c.setenv(role+"_NAME=belay", role+"_EMAIL=belay@localhost", role+"_DATE="+date)
	}
	return c.hash(ctx)
}

func mergeTreeArgs(ours, theirs Hash) []string {
	return []string{"merge-tree", "--write-tree", "-z", "--name-only", "--messages", "--allow-unrelated-histories", string(ours), string(theirs)}
}

// plainMerge merges two commits whatever the user's settings say.
func (r *Repo) plainMerge(ours, theirs Hash) call {
	return r.objects(mergeTreeArgs(ours, theirs)...).with("merge.renames", "true", "merge.renameLimit", "7000", "merge.directoryRenames", "false",
		"merge.default", "text", "merge.renormalize", "false", "merge.conflictStyle", "merge", "diff.algorithm", "histogram")
}

// readMerge runs git merge-tree. That prints the tree, the conflicting files, an empty record,
// and then for each message a count of paths, those paths, its type and its text.
func readMerge(ctx context.Context, c call) (MergeResult, error) {
	records, err := c.records(ctx)
	end := slices.Index(records, "")
	if end < 1 || err != nil && !saidNo(err) {
		return MergeResult{}, cmp.Or(err, errors.New("git merge-tree printed no result"))
	}
	result := MergeResult{Tree: Hash(records[0]), Conflicts: records[1:end:end]}
	var blamed []string
	for rest := records[end+1:]; len(rest) > 0; {
		n, notCount := strconv.Atoi(rest[0])
		if notCount != nil || len(rest) < n+3 {
			break // Advice about submodules comes last.
		}
		paths, kind := rest[1:n+1], rest[n+1]
		result.examined = append(result.examined, paths...)
		if strings.HasPrefix(kind, "CONFLICT") {
			blamed = append(blamed, paths...)
		}
		rest = rest[n+3:]
	}
	if err == nil || len(result.Conflicts) > 0 {
		return result, nil
	}
	// Some conflicts, such as a directory that was split in two, leave no file in conflict.
	if len(blamed) == 0 {
		return MergeResult{}, err
	}
	result.Conflicts = blamed
	return result, nil
}

// SameChange tells whether making change A on fromB gives exactly toB.
func (r *Repo) SameChange(ctx context.Context, fromA, toA, fromB, toB Hash) (bool, error) {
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
