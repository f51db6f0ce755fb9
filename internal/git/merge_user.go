package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MergeAsGitWould is Merge under the attributes of ours and the user's settings. A result with no
// conflict is the one that git merge gives in a checkout of ours.
//
// Two things that git can merge count as conflicts. One is a file whose merge driver is a program, which
// would run outside the sandbox on what an agent wrote. The other is a new file in a renamed directory,
// which would land at a path that no review saw.
func (r *Repo) MergeAsGitWould(ctx context.Context, base, ours, theirs Hash) (MergeResult, error) {
	settings, err := r.mergeSettings(ctx)
	if err != nil {
		return MergeResult{}, err
	}
	if ours, theirs, err = r.standIns(ctx, base, ours, theirs); err != nil {
		return MergeResult{}, err
	}
	return r.mergeUnder(ctx, settings, ours, theirs)
}

// mergeSettings overrides the user's settings to give the two conflicts of MergeAsGitWould.
func (r *Repo) mergeSettings(ctx context.Context) (settings []string, err error) {
	records, err := r.git("config", "-z", "--get-regexp", `^merge\.(.*\.driver|directoryrenames)$`).records(ctx)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	directoryRenames := "conflict"
	for _, record := range records {
		switch key, value, hasValue := strings.Cut(record, "\n"); {
		case strings.HasSuffix(key, ".driver"):
			settings = append(settings, key, "git merge-file -q -L ours -L base -L theirs %A %O %B; exit 1")
		case hasValue && slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value)):
			directoryRenames = "false"
		default:
			directoryRenames = "conflict"
		}
	}
	return append(settings, "merge.directoryRenames", directoryRenames), nil
}

// mergeUnder merges two commits. Attributes matter only to the files whose contents are merged, so a
// first merge finds those, and is repeated if they have any. No work depends on the size of the tree.
func (r *Repo) mergeUnder(ctx context.Context, settings []string, ours, theirs Hash) (MergeResult, error) {
	dir, err := os.MkdirTemp("", "belay-attributes-")
	if err != nil {
		return MergeResult{}, err
	}
	defer os.RemoveAll(dir)
	c := call{args: mergeTreeArgs(ours, theirs), dir: dir}.with("merge.conflictStyle", "merge").with(settings...).
		setenv("GIT_DIR="+r.gitDir, "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, ".git-index"))
	merged, err := readMerge(ctx, c)
	if err != nil || len(merged.examined) == 0 {
		return merged, err
	}
	found, err := r.writeAttributes(ctx, ours, merged.examined, dir)
	if err != nil {
		return MergeResult{}, fmt.Errorf("cannot read the attributes for a merge: %w", err)
	}
	if !found {
		return merged, nil
	}
	return readMerge(ctx, c)
}

// writeAttributes puts in dir those .gitattributes files of a tree that apply to some paths.
func (r *Repo) writeAttributes(ctx context.Context, tree Hash, paths []string, dir string) (found bool, err error) {
	var changes []Change
	for _, p := range paths {
		if ValidPath(p) {
			changes = append(changes, Change{Path: p})
		}
	}
	parents, err := r.directoriesOf(ctx, tree, changes)
	if err != nil {
		return false, err
	}
	var names, ids []string
	for parent, entries := range parents {
		if e := entries[".gitattributes"]; strings.HasPrefix(e.Mode, "100") { // Git reads only a regular file.
			names, ids = append(names, filepath.Join(dir, parent, ".gitattributes")), append(ids, string(e.ID))
		}
	}
	contents, err := r.ReadObjects(ctx, ids...)
	if err != nil {
		return false, err
	}
	for i, name := range names {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, contents[i], 0o600)); err != nil {
			return false, err
		}
	}
	return len(names) > 0, nil
}
