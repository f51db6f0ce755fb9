package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/text"
)

// The modes of tree entries that are not ordinary files.
const (
	ModeSymlink   = "120000"
	ModeSubmodule = "160000"
	modeTree      = "40000"
)

// Commit writes a commit as the user. It moves no ref.
func (r *Repo) Commit(ctx context.Context, tree Hash, message string, parents ...Hash) (Hash, error) {
	if r.signs {
		return commitSigned(ctx, r.commitTree(tree, message, parents...))
	}
	id, err := r.commitTree(tree, message, parents...).hash(ctx)
	if err != nil {
		return "", identityFailure(err)
	}
	return id, nil
}

func (r *Repo) commitTree(tree Hash, message string, parents ...Hash) call {
	args := []string{"commit-tree", "--no-gpg-sign"}
	if r.signs {
		args[1] = "-S"
	}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	message = strings.TrimRight(strings.ReplaceAll(message, "\x00", ""), "\n") + "\n"
	return r.git(append(args, "--end-of-options", tree.TreeOf())...).input([]byte(message))
}

// WriteBlob stores data exactly as it is.
func (r *Repo) WriteBlob(ctx context.Context, data []byte) (Hash, error) {
	return r.git("hash-object", "-w", "--no-filters", "--stdin").input(data).hash(ctx)
}

// ReadFile gives the stored content of a file, or ErrNotFound.
func (r *Repo) ReadFile(ctx context.Context, rev, path string) ([]byte, error) {
	found, err := r.read(ctx, []string{rev + ":" + path})
	if err != nil {
		return nil, err
	}
	if found[0].kind != "blob" {
		return nil, fmt.Errorf("%s at %s: %w", text.Line(path), text.Line(rev), ErrNotFound)
	}
	return found[0].data, nil
}

// ReadObjects gives the content of each named object, and nil for a missing one.
func (r *Repo) ReadObjects(ctx context.Context, names ...string) ([][]byte, error) {
	found, err := r.read(ctx, names)
	contents := make([][]byte, len(found))
	for i, o := range found {
		contents[i] = o.data
	}
	return contents, err
}

// Entry is a file, symlink or submodule in a tree.
type Entry struct {
	Path, Mode string
	ID         Hash
}

// Files lists everything in a tree.
func (r *Repo) Files(ctx context.Context, rev string) ([]Entry, error) {
	records, err := r.git("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", rev).records(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(records))
	for i, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(about, " ")
		entries[i] = Entry{Path: path, Mode: mode, ID: Hash(about[strings.LastIndexByte(about, ' ')+1:])}
	}
	return entries, nil
}

// Absent picks the objects that git does not have. A commit needs its tree too.
func (r *Repo) Absent(ctx context.Context, commits []Hash, blobs ...Hash) (map[Hash]bool, error) {
	ids := slices.Concat(blobs, commits)
	var names []string
	for _, blob := range blobs {
		names = append(names, string(blob))
	}
	for _, commit := range commits {
		names = append(names, commit.TreeOf())
	}
	found, err := r.ReadObjects(ctx, names...)
	gone := map[Hash]bool{}
	for i, data := range found {
		if data == nil {
			gone[ids[i]] = true
		}
	}
	return gone, err
}
