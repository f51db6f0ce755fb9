package cleanroom

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// bookkeeping matches the names under which package managers note when they ran. No check depends on those.
var bookkeeping = []string{
	"__pycache__", ".modules.yaml", ".pnpm-workspace-state*.json", "pnpm-state.json", ".yarn-integrity", "install-state.gz",
	"uv_cache.json", "RECORD", "_logs", "_update-notifier-last-checked", "telemetry",
}

// fileFacts is what two files must share to count as the same.
type fileFacts struct {
	mode fs.FileMode // its type, and whether it can be run
	link string
	sum  [sha256.Size]byte
}

// sameFiles reports whether two directories hold the same files, apart from times and bookkeeping.
// What cannot be read differs.
func sameFiles(a, b string) bool {
	first, err := describeFiles(a)
	if err != nil {
		return false
	}
	second, err := describeFiles(b)
	return err == nil && maps.Equal(first, second)
}

func describeFiles(dir string) (map[string]fileFacts, error) {
	files, root := map[string]fileFacts{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." && errors.Is(err, fs.ErrNotExist) {
			return nil // Setup made nothing here.
		} else if err != nil {
			return err
		}
		ignored := slices.ContainsFunc(bookkeeping, func(pattern string) bool {
			matches, _ := path.Match(pattern, entry.Name()) // The patterns are valid.
			return matches
		})
		switch {
		case ignored && entry.IsDir():
			return fs.SkipDir
		case !ignored && !entry.IsDir():
			files[name], err = describeFile(root, name, entry)
		}
		return err
	})
	return files, err
}

func describeFile(root fs.FS, name string, entry fs.DirEntry) (facts fileFacts, err error) {
	info, err := entry.Info()
	if err != nil {
		return facts, err
	}
	if facts.mode = info.Mode() & (fs.ModeType | 0o100); info.Mode()&fs.ModeSymlink != 0 {
		facts.link, err = fs.ReadLink(root, name)
	}
	if !info.Mode().IsRegular() {
		return facts, err
	}
	file, err := root.Open(name)
	if err != nil {
		return facts, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	sum.Sum(facts.sum[:0])
	return facts, err
}
