package detect

import (
	"path"
	"strings"

	"golang.org/x/mod/modfile"
)

// goInstall is needed only for modules that are neither vendored nor local, and
// those have sums. Offline, the modules that this platform builds with will do.
func goInstall(f Files) installation {
	if f.Has("vendor/modules.txt") || strings.TrimSpace(f.text("go.sum")) == "" && !f.Has("go.work") {
		return installation{}
	}
	setup, download := firstOf("go mod download", "go list -deps -test "+goPackages(f)+" >/dev/null"), "go mod download"
	if nested := nestedModules(f, ".", searchDepth); len(nested) <= searchLimit && !f.Has("go.work") {
		// Tests may build a generator that is a module of its own. Most do not, so a failure does not stop setup.
		for _, dir := range nested {
			also := " && { go -C " + quote(dir) + " mod download || true; }"
			setup, download = setup+also, download+also
		}
	}
	return cachedInstall(setup, download)
}

// nestedModules lists the modules under dir that have something to download.
func nestedModules(f Files, dir string, depth int) (found []string) {
	if depth == 0 {
		return nil
	}
	for _, name := range f.Subdirs(dir) {
		sub := path.Join(dir, name)
		if isSample(sub) || name[0] == '.' || name[0] == '_' {
			continue
		}
		if f.Has(sub+"/go.mod") && f.Has(sub+"/go.sum") {
			found = append(found, sub)
		}
		found = append(found, nestedModules(f, sub, depth-1)...)
	}
	return found
}

func goCheck(f Files) string {
	if !f.hasAny("go.mod", "go.work") {
		return ""
	}
	return "go test " + goPackages(f)
}

func goPackages(f Files) string {
	if f.Has("go.work") {
		return "work"
	}
	return "./..."
}

func goMembers(f Files) []string { return goDirectives(f.text("go.work"), "use") }

func goPaths(f Files) (paths []string) {
	for _, file := range []string{"go.mod", "go.work"} {
		for _, target := range goDirectives(f.text(file), "replace") {
			if modfile.IsDirectoryPath(target) {
				paths = append(paths, target)
			}
		}
	}
	return paths
}

// goDirectives gives the last word of each directive of one kind in a go.mod or go.work file.
func goDirectives(content, verb string) (words []string) {
	// The lax parser accepts directives of any Go version, but keeps these two kinds only as syntax.
	file, err := modfile.ParseLax("go.mod", []byte(content), nil)
	if err != nil {
		return nil
	}
	for _, statement := range file.Syntax.Stmt {
		var lines []*modfile.Line
		if line, ok := statement.(*modfile.Line); ok && line.Token[0] == verb {
			lines = []*modfile.Line{line}
		} else if block, ok := statement.(*modfile.LineBlock); ok && block.Token[0] == verb {
			lines = block.Line
		}
		for _, line := range lines {
			words = append(words, strings.Trim(line.Token[len(line.Token)-1], `"`))
		}
	}
	return words
}
