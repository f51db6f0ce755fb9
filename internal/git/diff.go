package git

import (
	"context"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// mostArguments is how many paths go on a command line.
const mostArguments = 100

// Change is one path that differs between two trees. A rename is two changes.
type Change struct {
	Path, OldMode, NewMode string
	OldID, NewID           Hash
}

// Added tells whether the path is new.
func (c Change) Added() bool { return c.OldID == "" }

// Deleted tells whether the path is gone.
func (c Change) Deleted() bool { return c.NewID == "" }

// Symlink tells whether the path is now a symbolic link.
func (c Change) Symlink() bool { return c.NewMode == ModeSymlink }

func (r *Repo) diffTree(from, to Hash, options ...string) call {
	return r.objects(slices.Concat(
		[]string{"diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"},
		options, []string{"--end-of-options", string(from), string(to), "--"},
	)...).with("diff.suppressBlankEmpty", "false", "diff.indentHeuristic", "true", "diff.default.binary", "auto")
}

// Changes compares two trees.
func (r *Repo) Changes(ctx context.Context, from, to Hash) ([]Change, error) {
	records, err := r.diffTree(from, to, "--raw", "--no-abbrev", "-z").records(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for pair := range slices.Chunk(records, 2) {
		fields := strings.Fields(pair[0][1:])[:4]
		for i, field := range fields {
			if strings.Trim(field, "0") == "" {
				fields[i] = ""
			}
		}
		changes = append(changes, Change{Path: pair[1], OldMode: fields[0], NewMode: fields[1], OldID: Hash(fields[2]), NewID: Hash(fields[3])})
	}
	return changes, nil
}

// DiffRequest asks for a patch, or with Stat for a summary.
type DiffRequest struct {
	From, To Hash
	Paths    []string // literal files or directories; none means all
	Stat     bool
	Text     bool // show even binary files as lines
}

// Diff streams a patch. No .gitattributes file can hide text from it.
func (r *Repo) Diff(ctx context.Context, req DiffRequest, w io.Writer) error {
	if len(req.Paths) > mostArguments {
		changes, err := r.changesUnder(ctx, req.From, req.To, req.Paths)
		if err != nil {
			return err
		}
		if req.To, err = r.Apply(ctx, req.From, changes); err != nil {
			return err
		}
		req.Paths = nil
	}
	format := "--patch"
	if req.Stat {
		format = "--stat=80"
	}
	options := []string{format, "--abbrev=10"}
	if req.Text {
		options = append(options, "--text")
	}
	c := r.diffTree(req.From, req.To, options...)
	c.args, c.stdout = append(c.args, req.Paths...), w
	return c.do(ctx)
}

func (r *Repo) changesUnder(ctx context.Context, from, to Hash, paths []string) ([]Change, error) {
	wanted := map[string]bool{}
	for _, p := range paths {
		wanted[path.Clean(p)] = true
	}
	changes, err := r.Changes(ctx, from, to)
	return slices.DeleteFunc(changes, func(c Change) bool {
		p := c.Path
		for p != "." && !wanted[p] {
			p = path.Dir(p)
		}
		return !wanted[p]
	}), err
}

// LineCount is the size of one file's change.
type LineCount struct {
	Path           string
	Added, Removed int
	Binary         bool
}

// LineCounts measures each change between two trees.
func (r *Repo) LineCounts(ctx context.Context, from, to Hash) ([]LineCount, error) {
	records, err := r.diffTree(from, to, "--numstat", "-z").records(ctx)
	if err != nil {
		return nil, err
	}
	counts := make([]LineCount, len(records))
	for i, record := range records {
		fields := strings.SplitN(record, "\t", 3)
		added, _ := strconv.Atoi(fields[0]) // "-" for a binary file
		removed, _ := strconv.Atoi(fields[1])
		counts[i] = LineCount{Path: fields[2], Added: added, Removed: removed, Binary: fields[0] == "-"}
	}
	return counts, nil
}
