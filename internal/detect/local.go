package detect

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"belay/internal/pattern"
)

// mostLocalProjects bounds the search for local dependencies.
const mostLocalProjects = 2000

// LocalDependencies lists the packages outside the repository that the projects'
// manifests name by path, and those that they name in turn. root is the user's
// checkout. Each result is absolute and exists, and none contains the checkout or the home directory.
func (p Projects) LocalDependencies(root string) []string {
	s := localSearch{root: root, files: p.files, seen: map[[2]string]bool{}}
	for _, project := range p.list {
		s.visit(project.ecosystem, filepath.Join(root, project.dir))
	}
	slices.Sort(s.found)
	var topmost []string
	for _, dir := range s.found {
		if !slices.ContainsFunc(topmost, func(outer string) bool { return contains(outer, dir) }) {
			topmost = append(topmost, dir)
		}
	}
	return topmost
}

type localSearch struct {
	root  string
	files Files              // of the repository
	seen  map[[2]string]bool // by ecosystem and directory
	found []string
}

// visit follows the paths that the project at an absolute path names.
func (s *localSearch) visit(e ecosystem, dir string) {
	key := [2]string{e.manifests[0], dir}
	if s.seen[key] || len(s.seen) >= mostLocalProjects {
		return
	}
	s.seen[key] = true
	f := Dir(dir)
	if rel, err := filepath.Rel(s.root, dir); err == nil && filepath.IsLocal(rel) {
		f = s.files.in(filepath.ToSlash(rel))
	} else if s.mayRead(dir) && isPackage(e, dir) {
		s.found = append(s.found, dir)
	} else {
		return
	}
	names := e.paths(f)
	if e.members != nil {
		names = append(names, memberDirs(f, e.members(f))...)
	}
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		s.visit(e, filepath.Clean(name))
	}
}

// mayRead reports whether a path exists and, even through links, holds neither the checkout nor the home directory.
func (s *localSearch) mayRead(name string) bool {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return false
	}
	home, _ := os.UserHomeDir() // with none, there is none to keep out
	return !slices.ContainsFunc([]string{s.root, home}, func(private string) bool {
		resolved, _ := filepath.EvalSymlinks(private)
		return contains(name, private) || contains(target, resolved)
	})
}

// isPackage keeps a manifest from opening just any path of the machine to commands.
func isPackage(e ecosystem, name string) bool {
	gemspecs, _ := fs.Glob(os.DirFS(name), "*.gemspec") // the pattern is valid
	return Dir(name).hasAny(e.manifests...) || len(gemspecs) > 0 ||
		slices.Contains([]string{".tgz", ".whl"}, filepath.Ext(name)) || strings.HasSuffix(name, ".tar.gz")
}

func contains(outer, inner string) bool {
	rel, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rel)
}

// memberDirs lists the directories that a workspace's globs take in.
func memberDirs(f Files, globs []string) (dirs []string) {
	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		if matches(globs, dir) {
			dirs = append(dirs, dir)
		}
		if depth == 0 {
			return
		}
		for _, name := range f.Subdirs(dir) {
			if name != "node_modules" && name[0] != '.' {
				walk(path.Join(dir, name), depth-1)
			}
		}
	}
	for _, glob := range globs {
		if glob = path.Clean(glob); glob[0] != '!' {
			walk(path.Clean(pattern.Base(glob)), strings.Count(glob, "*"))
		}
	}
	return dirs
}

// captured lists the first group of each match of an expression.
func captured(expression *regexp.Regexp, text string) (groups []string) {
	for _, match := range expression.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}
