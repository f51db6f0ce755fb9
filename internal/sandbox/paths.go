package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/fsutil"
)

// userHome is the user's home directory, or "" if they have none.
func userHome() string {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return ""
	}
	return filepath.Clean(home)
}

func expandHome(path string) string {
	if home := userHome(); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

func envOr(name, fallback string) string { return expandHome(cmp.Or(os.Getenv(name), fallback)) }

// inUserHome gives the user's own copy of a path that is relative to HOME,
// wherever their variables have moved it.
func inUserHome(rel string) string {
	for dir, variable := range map[string]string{
		".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".local/share": "XDG_DATA_HOME", ".local/state": "XDG_STATE_HOME",
		".cargo": "CARGO_HOME", ".npmrc": "NPM_CONFIG_USERCONFIG", ".netrc": "NETRC",
	} {
		if moved := envOr(variable, ""); filepath.IsAbs(moved) && fsutil.Within(dir, rel) {
			return filepath.Join(moved, rel[len(dir):])
		}
	}
	return expandHome("~/" + rel)
}

// OwnDir is belay's directory in the user's cache, or "" if the user has none.
func OwnDir() string {
	dirs, _ := config.Dirs()
	return dirs.Cache
}

// link is a symbolic link of the host's.
type link struct{ path, target string }

// resolve gives the real location of an absolute path, and every link on the way
// there. A sandbox needs those links too, or the path would lead nowhere in it.
// The location is empty if the path does not exist.
func resolve(path string) (location string, links []link) { return resolver{}.resolve(path) }

// resolver resolves many paths, and asks the system once about each file on the way. It does not see later changes.
type resolver map[string]pathEntry

type pathEntry struct {
	exists bool
	mode   fs.FileMode
	target string // of a link
}

func (r resolver) entry(path string) pathEntry {
	e, known := r[path]
	if known {
		return e
	}
	if info, err := os.Lstat(path); err == nil {
		if e.mode = info.Mode(); e.mode&fs.ModeSymlink != 0 {
			e.target, err = os.Readlink(path)
		}
		e.exists = err == nil
	}
	r[path] = e
	return e
}

func (r resolver) resolve(path string) (location string, links []link) {
	const mostLinks = 40
	if !filepath.IsAbs(path) {
		return "", nil
	}
	location = string(filepath.Separator)
	rest := strings.Split(filepath.ToSlash(path), "/")
	for len(rest) > 0 {
		next := filepath.Join(location, rest[0])
		rest = rest[1:]
		e := r.entry(next)
		if !e.exists || len(links) > mostLinks {
			return "", nil
		}
		if e.target == "" {
			location = next
			continue
		}
		links = append(links, link{next, e.target})
		if filepath.IsAbs(e.target) {
			location = string(filepath.Separator)
		}
		rest = append(strings.Split(filepath.ToSlash(e.target), "/"), rest...)
	}
	return location, links
}

// realPath is resolve's location, or the path itself if it does not exist.
func realPath(path string) string {
	location, _ := resolve(path)
	return cmp.Or(location, path)
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fsutil.Within(dir, path) })
}

func hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return fsutil.Exists(filepath.Join(dir, name)) })
}

// assignments reads a file of NAME=value lines. A missing file has none.
func assignments(path string) map[string]string {
	data, _ := os.ReadFile(path)
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			values[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return values
}
