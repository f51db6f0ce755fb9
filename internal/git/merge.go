package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// MergeResult is a merged tree. Where there are conflicts, its files hold markers.
type MergeResult struct {
	Tree      Hash
	Conflicts []string
}

// Merge combines what ours and theirs each changed since base, whatever their history.
// Its result is the same in every clone, as no attribute or setting counts.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs Hash) (MergeResult, error) {
	return r.merge(ctx, base, ours, theirs, func(c call) call {
		return c.with("merge.renames", "true", "merge.renameLimit", "7000", "merge.default", "text",
			"merge.renormalize", "false", "diff.algorithm", "histogram")
	})
}

// MergeAsGitWould is Merge under the attributes of ours and the user's settings, as git merge
// is in a checkout of ours. So merge=union counts. A driver that is a program is not run: git's own stands in.
func (r *Repo) MergeAsGitWould(ctx context.Context, base, ours, theirs Hash) (MergeResult, error) {
	dir, err := os.MkdirTemp("", "belay-attributes-")
	if err != nil {
		return MergeResult{}, err
	}
	defer os.RemoveAll(dir)
	if err := r.writeAttributes(ctx, string(ours), dir); err != nil {
		return MergeResult{}, fmt.Errorf("cannot read the attributes for a merge: %w", err)
	}
	drivers, err := r.git("config", "-z", "--name-only", "--get-regexp", `^merge\..*\.driver$`).records(ctx)
	if err != nil && !saidNo(err) {
		return MergeResult{}, err
	}
	return r.merge(ctx, base, ours, theirs, func(c call) call {
		c.dir, c.config = dir, nil
		c.env = []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(dir, ".git-index")}
		for _, driver := range drivers {
			c = c.with(driver, "git merge-file -q -L ours -L base -L theirs %A %O %B")
		}
		return c
	})
}

// writeAttributes puts the .gitattributes files of a tree in dir.
func (r *Repo) writeAttributes(ctx context.Context, rev, dir string) error {
	files, err := r.Files(ctx, rev)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(e Entry) bool {
		return path.Base(e.Path) != ".gitattributes" || e.Mode == ModeSymlink || e.Mode == ModeSubmodule || !ValidPath(e.Path)
	})
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = string(file.ID)
	}
	contents, err := r.ReadObjects(ctx, ids...)
	if err != nil {
		return err
	}
	for i, file := range files {
		name := filepath.Join(dir, file.Path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, contents[i], 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// merge runs git merge-tree, as adjust sets it up.
func (r *Repo) merge(ctx context.Context, base, ours, theirs Hash, adjust func(call) call) (MergeResult, error) {
	// Git 2.39 takes no explicit base, so the three trees get a history that implies it.
	var commits []Hash
	for _, rev := range []Hash{base, ours, theirs} {
		c := r.commitTree(rev, "merge", commits[:min(len(commits), 1)]...)
		for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
			c = c.setenv(role+"_NAME=belay", role+"_EMAIL=belay@localhost", role+"_DATE=@1 +0000")
		}
		id, err := c.hash(ctx)
		if err != nil {
			return MergeResult{}, err
		}
		commits = append(commits, id)
	}
	// Following a renamed directory would move a new file to a path that nobody approved.
	records, err := adjust(r.objects("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(commits[1]), string(commits[2]))).
		with("merge.directoryRenames", "false", "merge.conflictStyle", "merge").records(ctx)
	if err != nil && (!saidNo(err) || len(records) < 2) {
		return MergeResult{}, err
	}
	return MergeResult{Tree: Hash(records[0]), Conflicts: records[1:]}, nil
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
