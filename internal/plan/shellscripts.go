package plan

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"belay/internal/detect"
)

const (
	// maxFollowed bounds a script, Makefile or package.json that is followed.
	maxFollowed = 1 << 20
	// repositoryRoot starts a path that is relative to the root, whatever the current directory is.
	repositoryRoot = "\x01"
)

// readFile gives a file of the tree, and reports whether it exists. One that is too large to follow is given as empty.
func readFile(base detect.Files, file string) (string, bool) {
	if base.Read == nil || !fs.ValidPath(file) || strings.Contains(file, dynamic) {
		return "", false
	}
	data, err := base.Read(file)
	if len(data) > maxFollowed {
		data = nil
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err == nil
}

// locate reads a file by the name that a command gives it. A name that is known only
// by its end is looked for beside the current script, and then from the root.
func (f scriptFinder) locate(name string) (file, content string, ok bool) {
	file = f.resolve(name)
	if tail, unknown := strings.CutPrefix(file, dynamic+"/"); unknown {
		file = path.Join(path.Dir(f.script), tail)
		if content, ok = readFile(f.findings.base, file); ok {
			return file, content, true
		}
		file = tail
	}
	content, ok = readFile(f.findings.base, file)
	return file, content, ok
}

// run notes a file that is run, and follows it to the scripts that it runs in turn.
func (f scriptFinder) run(name string, byShell bool) {
	if name == "" {
		return
	}
	partOfCheck := f.script == "" || isHarness(f.resolve(name))
	if partOfCheck {
		f.note(name)
	}
	file, content, ok := f.locate(name)
	switch shell := byShell || isShellScript(file, content); {
	case ok && shell && f.firstVisit(file, ""):
		f.script = file
		f.command(content)
	case ok && !shell && partOfCheck && !IsTest(file):
		f.followMentions(file, content)
	}
}

// isHarness reports whether a file that a shell script runs is, by its path, a part of the
// check. Any other is taken for the code under test, which a test script has to run.
func isHarness(file string) bool {
	words := strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return !unicode.IsLetter(r) })
	return IsTest(file) || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(strings.Fields("script scripts tools ci hack test tests check checks lint verify assert"), word)
	})
}

func isShellScript(file, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	shebang, ok := strings.CutPrefix(first, "#!")
	if !ok {
		return path.Ext(file) == ".sh"
	}
	for word := range strings.FieldsSeq(shebang) {
		if in, ok := interpreterNamed(path.Base(word)); ok {
			return in.shell
		}
	}
	return false
}

// words gives a call's words. In a script, one that starts with $(dirname "$0") is worked out.
func (f scriptFinder) words(call *syntax.CallExpr) []string {
	out := words(call)
	for i, arg := range call.Args {
		if rest, ok := strings.CutPrefix(out[i], dynamic); ok && f.script != "" && startsWithOwnDir(arg.Parts) {
			out[i] = repositoryRoot + "/" + path.Dir(f.script) + rest
		}
	}
	return out
}

func startsWithOwnDir(parts []syntax.WordPart) bool {
	if len(parts) == 0 {
		return false
	}
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok {
		return startsWithOwnDir(quoted.Parts)
	}
	var source strings.Builder
	_ = syntax.NewPrinter().Print(&source, parts[0]) // A builder takes all that is written.
	argument, ok := strings.CutPrefix(source.String(), "$(dirname ")
	argument = strings.Trim(argument, `-"${}) `)
	return ok && (argument == "0" || strings.HasPrefix(argument, "BASH_SOURCE"))
}
