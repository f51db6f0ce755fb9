package cleanroom

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/sync/errgroup"
)

// bookkeeping matches the names under which package managers note when they ran. No check depends on those.
var bookkeeping = []string{
	"__pycache__", ".modules.yaml", ".pnpm-workspace-state*.json", "pnpm-state.json", ".yarn-integrity", "install-state.gz",
	"uv_cache.json", "RECORD", "_logs", "_update-notifier-last-checked", "telemetry",
}

// digestFile keeps a layer's digest once it is known, so that a layer which many trees borrow is read only once.
const digestFile = "digest"

// sameFiles reports whether two layers hold the same files, apart from times and bookkeeping.
// What cannot be read differs.
func sameFiles(ctx context.Context, a, b *layer) bool {
	first, err := a.digest(ctx)
	if err != nil {
		return false
	}
	second, err := b.digest(ctx)
	return err == nil && bytes.Equal(first, second)
}

func (l *layer) digest(ctx context.Context) ([]byte, error) {
	kept := filepath.Join(l.dir, digestFile)
	if digest, err := os.ReadFile(kept); err == nil && len(digest) == 2*sha256.Size {
		return digest, nil
	}
	tree, treeErr := digestFiles(ctx, l.treeDir())
	home, homeErr := digestFiles(ctx, l.homeDir())
	if err := errors.Join(treeErr, homeErr); err != nil {
		return nil, err
	}
	digest := slices.Concat(tree, home)
	_ = maybe.WriteFile(kept, digest, 0o600) // Without it, the next comparison reads the files again.
	return digest, nil
}

// digestFiles covers the name, type and content of each file in a directory, and whether it can be run.
func digestFiles(ctx context.Context, dir string) ([]byte, error) {
	names, err := listFiles(dir)
	if err != nil {
		return nil, err
	}
	batches := slices.Collect(slices.Chunk(names, 256))
	sums := make([][]byte, len(batches))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, batch := range batches {
		g.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			sum, buffer := sha256.New(), make([]byte, 64<<10)
			for _, name := range batch {
				if err := describeFile(sum, dir, name, buffer); err != nil {
					return err
				}
			}
			sums[i] = sum.Sum(nil)
			return nil
		})
	}
	err = g.Wait()
	whole := sha256.Sum256(slices.Concat(sums...))
	return whole[:], err
}

// listFiles gives all but directories and bookkeeping, in lexical order.
func listFiles(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." && errors.Is(err, fs.ErrNotExist) {
			return nil // Setup made nothing here.
		} else if err != nil {
			return err
		}
		ignored := slices.ContainsFunc(bookkeeping, func(pattern string) bool {
			matches, _ := path.Match(pattern, entry.Name()) // The patterns are valid.
			return matches
		})
		// pnpm makes these launchers from packages that are compared anyway, and not the same way each time.
		ignored = ignored || strings.HasSuffix(name, "/node_modules/.bin") && strings.Contains(name, "node_modules/.pnpm/")
		switch {
		case ignored && entry.IsDir():
			return fs.SkipDir
		case !ignored && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func describeFile(w io.Writer, dir, name string, buffer []byte) error {
	full := filepath.Join(dir, name)
	info, err := os.Lstat(full)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%q %d %d\n", name, info.Mode()&(fs.ModeType|0o100), info.Size())
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(full)
		fmt.Fprint(w, target)
		return err
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(full)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(w, io.LimitReader(file, info.Size()), buffer)
	return err
}
