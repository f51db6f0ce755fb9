package git

import (
	"context"
	"fmt"
	"strings"
)

// CommitLinks are what a commit points to.
type CommitLinks struct {
	ID, Tree Hash
	Parents  []string
}

// ReadCommit gives a commit's tree and parents, even at the edge of a shallow clone, or ErrNotFound.
func (r *Repo) ReadCommit(ctx context.Context, id string) (CommitLinks, error) {
	objects, err := r.ReadObjects(ctx, id)
	if err != nil {
		return CommitLinks{}, err
	}
	if objects[0] == nil {
		return CommitLinks{}, fmt.Errorf("commit %s: %w", id, ErrNotFound)
	}
	commit := CommitLinks{ID: Hash(id)}
	for line := range strings.SplitSeq(string(objects[0]), "\n") {
		if tree, ok := strings.CutPrefix(line, "tree "); ok && commit.Tree == "" {
			commit.Tree = Hash(tree)
		} else if parent, ok := strings.CutPrefix(line, "parent "); ok {
			commit.Parents = append(commit.Parents, parent)
		} else {
			break
		}
	}
	return commit, nil
}

// CommitsSince lists the commits that tip has and none of the others do. All are full ids.
func (r *Repo) CommitsSince(ctx context.Context, tip Hash, others ...string) ([]CommitLinks, error) {
	args := append([]string{"rev-list", "--format=%H %T %P", "--no-commit-header", string(tip), "--not"}, others...)
	out, err := r.git(append(args, "--")...).line(ctx)
	if err != nil {
		return nil, err
	}
	var commits []CommitLinks
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); len(ids) >= 2 {
			commits = append(commits, CommitLinks{ID: Hash(ids[0]), Tree: Hash(ids[1]), Parents: ids[2:]})
		}
	}
	return commits, nil
}
