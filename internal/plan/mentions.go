package plan

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// maxMentions bounds the paths that are looked up for one file.
const maxMentions = 200

// followMentions notes the scripts that a part of the check names, in a language that belay does not parse.
// Whether they run is not known, so the programs that they start are not counted as the check's.
func (f scriptFinder) followMentions(file, content string) {
	if f.depth >= maxShellDepth || !f.firstVisit(file, "mentions") {
		return
	}
	words := strings.FieldsFunc(content, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	})
	words = distinct(slices.DeleteFunc(words, func(word string) bool { return !hasScriptExtension(word) }))
	calls := len(f.findings.calls)
	f.script = file
	f.depth++
	for _, word := range words[:min(len(words), maxMentions)] {
		for _, dir := range []string{f.dir, path.Dir(file)} {
			// A slash at the start is what remains of "{root}/ci/lint.sh".
			named := path.Join(dir, word)
			if _, exists := readFile(f.findings.base, named); exists && isHarness(named) && !IsTest(named) {
				f.run(repositoryRoot+"/"+named, false)
			}
		}
	}
	f.findings.calls = f.findings.calls[:calls]
}

func hasScriptExtension(name string) bool {
	return slices.Contains(strings.Fields(".sh .bash .py .js .cjs .mjs .ts .rb .pl .php .ps1"), path.Ext(name))
}

// followSettings follows the scripts that a task runner's own settings name.
func (f scriptFinder) followSettings(program string) {
	settings := map[string][]string{
		"tox": {"tox.ini", "tox.toml", "pyproject.toml"}, "nox": {"noxfile.py"}, "invoke": {"tasks.py"}, "poe": {"pyproject.toml"},
		"rake": {"Rakefile"}, "mise": {"mise.toml", ".mise.toml"},
	}
	for _, name := range settings[program] {
		if file, content, ok := f.locate(name); ok {
			f.note(name)
			f.followMentions(file, content)
		}
	}
}
