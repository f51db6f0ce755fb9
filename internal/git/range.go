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

// Range lists the commits that to has and from lacks, parents first. With no from, it lists the whole history.
func (r *Repo) Range(ctx context.Context, from, to Hash) ([]RangeCommit, error) {
	const fields = 6
	args := []string{"rev-list", "--reverse", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--date=raw",
		"--format=%H%x00%P%x00%an%x00%ae%x00%ad%x00%B%x00", "--end-of-options", string(to)}
	if from != "" {
		args = append(args, "^"+string(from))
	}
	out, err := r.git(append(args, "--")...).line(ctx)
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

// RangePatches streams what each of the commits changes, as text, after a line with its id.
// For a merge that is what it has beyond git's own merge of its first two parents.
func (r *Repo) RangePatches(ctx context.Context, commits []RangeCommit, w io.Writer) error {
	for len(commits) > 0 {
		var ids strings.Builder
		for ; len(commits) > 0 && len(commits[0].Parents) < 2; commits = commits[1:] {
			ids.WriteString(string(commits[0].ID) + "\n")
		}
		if ids.Len() > 0 {
			c := r.objects("diff-tree", "--stdin", "--root", "-r", "--patch", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color").
				input([]byte(ids.String()))
			c.stdout = w
			if err := c.do(ctx); err != nil {
				return err
			}
			continue
		}
		if err := r.mergePatch(ctx, commits[0], w); err != nil {
			return err
		}
		commits = commits[1:]
	}
	return nil
}

func (r *Repo) mergePatch(ctx context.Context, merge RangeCommit, w io.Writer) error {
	automatic, err := readMerge(ctx, r.plainMerge(Hash(merge.Parents[0]), Hash(merge.Parents[1])))
	if err != nil {
		return fmt.Errorf("cannot repeat the merge %s: %w", merge.ID.Short(), err)
	}
	if _, err := fmt.Fprintln(w, merge.ID); err != nil {
		return err
	}
	return r.Diff(ctx, DiffRequest{From: automatic.Tree, To: merge.ID, Text: true}, w)
}
