package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// RangeCommit is one commit of a range.
type RangeCommit struct {
	ID                                  Hash
	Message                             string
	Parents                             []string
	AuthorName, AuthorEmail, AuthorDate string
}

// Subject is the first line of the message.
func (c RangeCommit) Subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return subject
}

// Range lists the commits that to has and from lacks, parents first.
func (r *Repo) Range(ctx context.Context, from, to Hash) ([]RangeCommit, error) {
	const fields = 6
	out, err := r.git("rev-list", "--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--date=raw",
		"--format=%H%x00%P%x00%an%x00%ae%x00%ad%x00%B%x00", "--end-of-options", string(to), "^"+string(from), "--").line(ctx)
	if err != nil {
		return nil, err
	}
	var commits []RangeCommit
	for f := range slices.Chunk(strings.Split(out, "\x00"), fields) {
		if len(f) == fields {
			commits = append(commits, RangeCommit{
				ID: Hash(strings.TrimSpace(f[0])), Parents: strings.Fields(f[1]), AuthorName: f[2], AuthorEmail: f[3], AuthorDate: f[4], Message: f[5],
			})
		}
	}
	return commits, nil
}

// RangePatches streams what each of the commits changes, as text, after a line with its id. Merges are left out.
func (r *Repo) RangePatches(ctx context.Context, commits []RangeCommit, w io.Writer) error {
	var ids strings.Builder
	for _, c := range commits {
		if len(c.Parents) < 2 {
			ids.WriteString(string(c.ID) + "\n")
		}
	}
	c := r.objects("diff-tree", "--stdin", "--root", "-r", "--patch", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color").
		input([]byte(ids.String()))
	c.stdout = w
	return c.do(ctx)
}

// ReplayRequest asks for the commits From..To to be made again on Onto.
type ReplayRequest struct {
	From, To, Onto Hash
	// Resolved is the tree that the whole is to end in. A file in which a commit conflicts takes its content from there.
	Resolved Hash
}

// Replay does what git rebase would, without a checkout, and moves no ref. Commits keep their
// authors and messages. Merges, and commits that would change nothing, are left out.
// The last commit's tree is not Resolved if that has edits which none of the commits makes.
func (r *Repo) Replay(ctx context.Context, req ReplayRequest) (last Head, err error) {
	commits, err := r.Range(ctx, req.From, req.To)
	if err != nil {
		return Head{}, err
	}
	last.Commit = req.Onto
	if last.Tree, err = r.Resolve(ctx, req.Onto.TreeOf()); err != nil {
		return Head{}, err
	}
	for _, c := range commits {
		if len(c.Parents) != 1 {
			continue
		}
		tree, err := r.pick(ctx, c, last.Commit, req.Resolved)
		if err != nil {
			return Head{}, fmt.Errorf("cannot make commit %s again: %w", c.ID, err)
		}
		if tree == last.Tree {
			continue
		}
		commit, err := r.commitLike(ctx, c, tree, last.Commit)
		if err != nil {
			return Head{}, err
		}
		last = Head{Commit: commit, Tree: tree}
	}
	return last, nil
}

// commitLike writes a commit that has the author and the message of another.
func (r *Repo) commitLike(ctx context.Context, like RangeCommit, tree, parent Hash) (Hash, error) {
	c := r.commitTree(tree, like.Message, parent).
		setenv("GIT_AUTHOR_NAME="+like.AuthorName, "GIT_AUTHOR_EMAIL="+like.AuthorEmail, "GIT_AUTHOR_DATE=@"+like.AuthorDate)
	if r.signs {
		return commitSigned(ctx, c)
	}
	id, err := c.line(ctx)
	if err != nil {
		return "", identityFailure(err)
	}
	return Hash(id), nil
}

// pick gives the tree of one commit's change made on onto.
func (r *Repo) pick(ctx context.Context, c RangeCommit, onto, resolved Hash) (Hash, error) {
	merged, err := r.MergeAsGitWould(ctx, Hash(c.Parents[0]), onto, c.ID)
	if err != nil || len(merged.Conflicts) == 0 {
		return merged.Tree, err
	}
	changes, err := r.Changes(ctx, merged.Tree, resolved)
	if err != nil {
		return "", err
	}
	return r.Apply(ctx, merged.Tree, slices.DeleteFunc(changes, func(c Change) bool { return !slices.Contains(merged.Conflicts, c.Path) }))
}
