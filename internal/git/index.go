package git

import (
	"context"
	"os"
	"runtime"
	"strings"
)

// Index is an index file and a directory of belay's own. Git is told where
// the repository is, so a .git file in that directory is never read.
type Index struct {
	Repo      *Repo
	File, Dir string
}

// CopyIndex copies an index with its time, by which git knows which entries to doubt.
func CopyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func (x Index) git(args ...string) call {
	c := call{
		args: args, dir: x.Dir,
		env: []string{"GIT_DIR=" + x.Repo.CommonDir, "GIT_WORK_TREE=" + x.Dir, "GIT_INDEX_FILE=" + x.File, "GIT_ATTR_NOSYSTEM=1"},
		config: []string{
			"core.sparseCheckout", "false", "index.sparse", "false", "core.autocrlf", "false", "core.eol", "native",
			"core.attributesFile", os.DevNull, "core.excludesFile", os.DevNull,
			"core.trustctime", "true", "core.checkStat", "default", "checkout.workers", "0", "index.skipHash", "true",
		},
	}
	if runtime.GOOS != "windows" {
		c = c.with("core.fileMode", "true", "core.symlinks", "true")
	}
	return c
}

// CheckoutTree makes the index hold tree, and writes all of its files.
func (x Index) CheckoutTree(ctx context.Context, tree string) error {
	return x.git("read-tree", "--reset", "-u", "--end-of-options", tree).do(ctx)
}

// ReadTree makes the index hold tree, and writes no file.
func (x Index) ReadTree(ctx context.Context, tree Hash) error {
	return x.git("read-tree", "--end-of-options", string(tree)).do(ctx)
}

// Set gives each path its change's new side, and writes no file.
func (x Index) Set(ctx context.Context, changes []Change) error {
	var deleted, kept []string
	for _, c := range changes {
		if c.Deleted() {
			deleted = append(deleted, "0 "+string(c.OldID)+"\t"+c.Path)
		} else {
			kept = append(kept, c.NewMode+" "+string(c.NewID)+"\t"+c.Path)
		}
	}
	return x.each(ctx, append(deleted, kept...), "update-index", "-z", "--index-info")
}

// Checkout writes the index's version of each path, replacing what is in its way.
func (x Index) Checkout(ctx context.Context, paths []string) error {
	return x.each(ctx, paths, "checkout-index", "--force", "--index", "-z", "--stdin")
}

// Update stores each path's file, and drops each path that has none. Where the
// directory has no .gitattributes file, the index's applies.
func (x Index) Update(ctx context.Context, paths []string) error {
	return x.each(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

func (x Index) each(ctx context.Context, records []string, args ...string) error {
	if len(records) == 0 {
		return nil
	}
	return x.git(args...).input(terminated(records)).do(ctx)
}

// WriteTree stores the index as a tree.
func (x Index) WriteTree(ctx context.Context) (Hash, error) {
	return x.git("write-tree", "--missing-ok").hash(ctx) // a partial clone may lack blobs
}

// Ignored gives those of paths that the directory's .gitignore files or the
// repository's info/exclude ignore. The paths need not exist.
func (x Index) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	return ignored(ctx, x.git, paths)
}

func ignored(ctx context.Context, git func(...string) call, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return map[string]bool{}, nil
	}
	// This command refuses literal pathspecs; after "./" nothing is special.
	relative := make([]string, len(paths))
	for i, p := range paths {
		relative[i] = "./" + p
	}
	records, err := git("check-ignore", "--no-index", "-z", "--stdin").setenv("GIT_LITERAL_PATHSPECS=0").input(terminated(relative)).records(ctx)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	ignored := make(map[string]bool, len(records))
	for _, record := range records {
		ignored[strings.TrimPrefix(record, "./")] = true
	}
	return ignored, nil
}
