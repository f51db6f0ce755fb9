package detect

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"belay/internal/text"
)

// Files is a tree of files, by clean slash-separated path: a directory or a commit. Its top is ".".
type Files struct {
	Has     func(path string) bool
	Read    func(path string) ([]byte, error)
	Subdirs func(dir string) []string // their names, in a fixed order
}

// Dir is the files under dir.
func Dir(dir string) Files {
	return Files{
		Has: func(path string) bool {
			_, err := os.Stat(filepath.Join(dir, path))
			return err == nil
		},
		Read: func(path string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, path)) },
		Subdirs: func(path string) (names []string) {
			entries, _ := os.ReadDir(filepath.Join(dir, path)) // nothing is proposed for what cannot be read
			for _, entry := range entries {
				if entry.IsDir() {
					names = append(names, entry.Name())
				}
			}
			return names
		},
	}
}

// in is the files under a directory.
func (f Files) in(dir string) Files {
	return Files{
		Has:     func(name string) bool { return f.Has(path.Join(dir, name)) },
		Read:    func(name string) ([]byte, error) { return f.Read(path.Join(dir, name)) },
		Subdirs: func(name string) []string { return f.Subdirs(path.Join(dir, name)) },
	}
}

// text is a file's content, or "" if it is missing or unreadable.
func (f Files) text(path string) string {
	if !f.Has(path) {
		return ""
	}
	data, _ := f.Read(path)
	data, _ = text.Decode(data)
	return string(data)
}

func (f Files) hasAny(paths ...string) bool { return slices.ContainsFunc(paths, f.Has) }

// readTOML decodes as much of a file as it can. Nothing is proposed for what does not parse.
func readTOML[T any](f Files, path string) T {
	var value T
	_ = toml.Unmarshal([]byte(f.text(path)), &value)
	return value
}
