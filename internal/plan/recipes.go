package plan

import (
	"path"
	"strings"
)

// The functions here serve the programs that run named recipes: make, just and Task.

const (
	// unknownText is shell text for a value that cannot be worked out.
	unknownText = "${UNKNOWN}"
	// maxRecipeBytes bounds all that is parsed of justfiles and Taskfiles for one check, since they can include each other.
	maxRecipeBytes = 8 * maxFollowed
)

// shellText turns a word of a command back into text for a recipe.
func shellText(word string) string { return strings.ReplaceAll(word, dynamic, unknownText) }

// recipeLine follows a line whose variables have been expanded.
// An unknown variable at its start is most often a wrapper or an @ that may be left out.
func (f scriptFinder) recipeLine(command string) {
	f.command(strings.TrimPrefix(command, unknownText+" "))
}

// interpolate replaces each {{expression}}. What lies beyond the size of a command is dropped.
func interpolate(s string, value func(expression string) string) string {
	var out strings.Builder
	for s != "" && out.Len() < maxCommand {
		before, rest, _ := strings.Cut(s, "{{")
		expression, after, closed := strings.Cut(rest, "}}")
		out.WriteString(before)
		if closed {
			out.WriteString(value(strings.TrimSpace(expression)))
		}
		s = after
	}
	return out.String()
}

// nearest finds the named file, or else the first of names in the current directory or the nearest one above it.
func (f scriptFinder) nearest(named string, names ...string) (file string, ok bool) {
	if named != "" {
		file, _, ok = f.locate(named)
		return file, ok
	}
	for up := range strings.Count(f.dir, "/") + 2 {
		for _, name := range names {
			if file, _, ok := f.locate(path.Join(strings.Repeat("../", up), name)); ok {
				return file, true
			}
		}
	}
	return "", false
}

// readRecipes reads a file of recipes, and notes it as a part of the check.
// So is one that does not exist, since an optional import would be read once a worker had made it.
func (f scriptFinder) readRecipes(file string) (string, bool) {
	if f.findings.recipeBytes > maxRecipeBytes {
		return "", false
	}
	content, ok := readFile(f.findings.base, file)
	f.findings.files = append(f.findings.files, file)
	f.findings.recipeBytes += len(content)
	return content, ok
}
