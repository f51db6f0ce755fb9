package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"belay/internal/pattern"
)

// Usage says which parts of a repository a run uses.
type Usage struct {
	Scopes   []string // none stands for the whole repository
	Commands []string // shell commands that start at the root, such as checks
}

// Projects are the projects of a repository that a run uses, each after those that contain it.
type Projects struct {
	files Files
	list  []project
}

// project is a directory that has a manifest of one ecosystem.
type project struct {
	dir string
	ecosystem
	installation
}

// The search below a scope goes this deep, and gives up if it finds more
// directories than this: in a large monorepo only the checks can say which matter.
const (
	searchDepth = 3
	searchLimit = 8
)

// Find gives the projects at the root, and at or above each path that scopes and
// commands use. Where none of those has anything to install for a scope, it looks below the scope.
func Find(f Files, u Usage) Projects {
	used := commandPaths{files: f}
	for _, command := range u.Commands {
		used.add(".", command)
	}
	scopes := []string{"."}
	if len(u.Scopes) > 0 {
		scopes = nil
		for _, scope := range u.Scopes {
			scopes = append(scopes, path.Clean(pattern.Base(scope)))
		}
	}
	var dirs []string
	for _, name := range slices.Concat([]string{"."}, scopes, used.named, used.entered) {
		dirs = append(dirs, ancestry(name)...)
	}
	// A sample counts only if a command runs in it.
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return isSample(dir) && !slices.Contains(used.entered, dir) })
	direct := projectsIn(f, dirs)
	for _, scope := range scopes {
		covered := slices.ContainsFunc(direct.list, func(p project) bool { return p.setup != "" && slices.Contains(ancestry(scope), p.dir) })
		if covered {
			continue
		}
		if below := installableBelow(f, scope, searchDepth); len(below) <= searchLimit {
			dirs = append(dirs, below...)
		}
	}
	return projectsIn(f, dirs)
}

// ancestry lists a relative path and the directories above it, up to ".".
func ancestry(name string) []string {
	all := []string{name}
	for ; path.Dir(name) != name; name = path.Dir(name) {
		all = append(all, path.Dir(name))
	}
	return all
}

// isSample reports whether a directory holds material for tests or readers, or other people's code.
func isSample(dir string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(dir), "/"), func(part string) bool {
		return strings.Contains(part, "fixture") || slices.Contains([]string{
			"testdata", "test-data", "test_data", "example", "examples", "sample", "samples", "node_modules", "vendor", "third_party",
		}, part)
	})
}

// installableBelow lists the topmost directories under dir that have something to install.
func installableBelow(f Files, dir string, depth int) (found []string) {
	if depth == 0 {
		return nil
	}
	for _, name := range f.Subdirs(dir) {
		sub := path.Join(dir, name)
		switch {
		case isSample(sub) || name[0] == '.' || slices.Contains([]string{"doc", "docs", "templates", "venv"}, name):
		case slices.ContainsFunc(projectsIn(f, []string{sub}).list, func(p project) bool { return p.setup != "" }):
			found = append(found, sub)
		default:
			found = append(found, installableBelow(f, sub, depth-1)...)
		}
	}
	return found
}

func projectsIn(f Files, dirs []string) Projects {
	// With a slash before it, the root sorts first, and any directory before those inside it.
	dirs = slices.SortedFunc(slices.Values(dirs), func(a, b string) int { return strings.Compare(path.Join("/", a), path.Join("/", b)) })
	found := Projects{files: f}
	for _, dir := range slices.Compact(dirs) {
		for _, e := range ecosystems() {
			if !f.in(dir).hasAny(e.manifests...) {
				continue
			}
			p := project{dir: dir, ecosystem: e}
			if !found.installsMember(p) {
				p.installation = e.install(f.in(dir))
			}
			found.list = append(found.list, p)
		}
	}
	return found
}

// installsMember reports whether one of the projects installs a workspace that member belongs to.
func (p Projects) installsMember(member project) bool {
	return slices.ContainsFunc(p.list, func(root project) bool {
		if root.members == nil || root.manifests[0] != member.manifests[0] || !slices.Contains(ancestry(member.dir), root.dir) {
			return false
		}
		// Cargo's lock file at the root covers all members, even when it leaves nothing to fetch.
		return matches(root.members(p.files.in(root.dir)), strings.TrimPrefix(member.dir, root.dir+"/"))
	})
}

// matches reports whether a workspace's globs take in a directory.
func matches(globs []string, dir string) (member bool) {
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if ok, _ := doublestar.Match(path.Clean(glob), dir); ok { // a bad glob matches nothing
			if excludes {
				return false
			}
			member = true
		}
	}
	return member
}
