package git

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/fsutil"
	"belay/internal/text"
)

// maxHookBytes bounds all the files of a directory of hooks.
const maxHookBytes = 64 << 20

// ReadHooks gives the files of a directory of hooks, by relative path, so that a hook finds its helpers.
// Hooks that are links are followed. Nothing is run.
func ReadHooks(dir string) (map[string][]byte, error) {
	files, hooks, size := map[string][]byte{}, os.DirFS(dir), int64(0)
	err := fs.WalkDir(hooks, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && filepath.Base(name) == ".git":
			return fs.SkipDir
		case strings.HasSuffix(name, ".sample"):
			return nil
		}
		info, err := fs.Stat(hooks, name)
		if err != nil || !info.Mode().IsRegular() {
			return fsutil.IgnoreMissing(err)
		}
		if size += info.Size(); size > maxHookBytes {
			return fmt.Errorf("they are larger than %s", text.Size(maxHookBytes))
		}
		files[name], err = fs.ReadFile(hooks, name)
		return err
	})
	if fsutil.IgnoreMissing(err) != nil {
		return nil, fmt.Errorf("cannot read the hooks in %s: %w", text.Line(dir), err)
	}
	return files, nil
}
