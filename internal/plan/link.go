package plan

import (
	"strings"

	"belay/internal/pattern"
)

// maxHops is how many links Linux follows before it gives up.
const maxHops = 40

// LinkEscapes reports whether following the symlink at path leaves the
// repository, reaches .git or never ends. target gives where a path in the
// same tree points, if it is a link.
func LinkEscapes(path string, target func(path string) (string, bool)) bool {
	// at is the path resolved so far, and todo the names still to follow. A link
	// replaces its own name in at by the names of its target, at the front of todo.
	var at []string
	todo := strings.Split(path, "/")
	for hops := 0; len(todo) > 0; {
		name := todo[0]
		todo = todo[1:]
		switch {
		case name == "" || name == ".":
		case pattern.InGit(name), name == ".." && len(at) == 0:
			return true
		case name == "..":
			at = at[:len(at)-1]
		default:
			at = append(at, name)
			to, isLink := target(strings.Join(at, "/"))
			if !isLink {
				continue
			}
			to = strings.ReplaceAll(to, `\`, "/")
			hops++
			if hops > maxHops || pattern.IsAbs(to) {
				return true
			}
			at, todo = at[:len(at)-1], append(strings.Split(to, "/"), todo...)
		}
	}
	return false
}
