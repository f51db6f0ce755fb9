package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/config"
	"belay/internal/fsutil"
)

// access is what commands may do under a path.
type access int

const (
	readOnly access = iota
	writable
	hidden
)

// grant gives access to a real location on the host. The longest path decides.
type grant struct {
	path   string
	access access
}

// view is the part of the host that a sandbox shows at its own paths.
type view struct {
	grants []grant // a directory comes before what is in it
	links  []link
}

// newView combines the toolchains with the user's settings and what must stay hidden.
func newView(p Policy, tools toolchains) view {
	v := view{links: slices.Clone(tools.links)}
	byPath, files := map[string]access{}, resolver{}
	set := func(a access, paths ...string) {
		for _, path := range paths {
			if location, links := files.resolve(expandHome(path)); location != "" && location != os.DevNull {
				byPath[location] = a
				if a != hidden {
					v.links = append(v.links, links...)
				}
			}
		}
	}
	for _, path := range tools.paths {
		byPath[path] = readOnly
	}
	if p.Setup {
		set(readOnly, readGoSettings().downloads())
	}
	if p.UnixSockets {
		set(readOnly, hostSockets()...)
	}
	set(hidden, credentialStores()...)
	// The user may open a credential store by naming it.
	set(readOnly, p.Readable...)
	set(writable, p.Writable...)

	forbidden := p.forbidden()
	for _, path := range forbidden {
		location, _ := files.resolve(expandHome(path))
		for granted := range byPath {
			if fsutil.Within(location, granted) {
				delete(byPath, granted)
			}
		}
	}
	set(hidden, forbidden...)

	for path, a := range byPath {
		// No setting lets a command write to the user's checkout.
		if a == writable && fsutil.Within(p.Checkout, path) {
			a = readOnly
		}
		if path != p.Checkout {
			v.grants = append(v.grants, grant{path, a})
		}
	}
	slices.SortFunc(v.grants, func(a, b grant) int { return cmp.Compare(a.path, b.path) })
	return v
}

// reveals reports whether commands can read the host's file at path.
func (v view) reveals(p Policy, path string) bool {
	path = realPath(path)
	for _, g := range slices.Backward(v.grants) {
		if fsutil.Within(g.path, path) {
			return g.access != hidden && (!fsutil.Within(p.Checkout, path) || fsutil.Within(p.Checkout, g.path))
		}
	}
	return false
}

// Forbids reports a path that holds credentials, or that the user or belay hides on purpose.
func (p Policy) Forbids(path string) bool {
	return withinAny(slices.Concat(credentialStores(), p.forbidden()), path)
}

// forbidden lists what no setting opens.
func (p Policy) forbidden() []string {
	paths := slices.Concat(p.Hide, expandGlobs(p.Deny))
	if dirs, err := config.Dirs(); err == nil {
		paths = append(paths, dirs.Config, dirs.Cache) // the signing key, and other worktrees
	}
	return paths
}

// expandGlobs replaces each pattern by its matches. A path that exists is never a pattern.
func expandGlobs(patterns []string) (paths []string) {
	for _, pattern := range patterns {
		if pattern = expandHome(pattern); fsutil.Exists(pattern) || !strings.ContainsAny(pattern, "*?") {
			paths = append(paths, pattern)
			continue
		}
		literal := strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(pattern)
		matches, _ := doublestar.FilepathGlob(literal) // With its brackets escaped, a pattern is always valid.
		paths = append(paths, matches...)
	}
	return paths
}

// hostSockets lists the places where services keep their Unix sockets.
func hostSockets() []string {
	paths := []string{"/run", "/var/run", os.Getenv("XDG_RUNTIME_DIR"), "/tmp/.X11-unix", strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")}
	entries, _ := os.ReadDir("/tmp") // Without it there are no sockets in it.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSocket != 0 {
			paths = append(paths, filepath.Join("/tmp", entry.Name()))
		}
	}
	return paths
}
