package testreport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"belay/internal/plan"
	"belay/internal/text"
)

// maxDiffFacts bounds the names, words and lines that are kept from a diff.
const maxDiffFacts = 200_000

// Change is what a change did to files. Its zero value is no change.
type Change struct{ files []*changedFile }

type changedFile struct {
	path    string
	isTest  bool
	added   bool
	deleted bool
	removes bool // lines were removed or replaced, or the file was moved away
	// narrows means that the file gained something that can keep other tests from running, such as .only.
	narrows bool
	// vague means that the maps below are incomplete, so that any test in the file may be affected.
	vague        bool
	removedWords map[string]int // the identifiers on removed lines
	touched      map[string]int // the tests that hold a changed line
	declared     map[string]int // for each test, its declarations added less those removed
	suppressions map[string]int // likewise
}

// changedPaths describes a change of which only the paths are known.
func changedPaths(paths []string) Change {
	var c Change
	for _, p := range paths {
		c.files = append(c.files, &changedFile{path: p, isTest: plan.IsTest(p), removes: true, vague: true})
	}
	return c
}

// ReadDiff reads the output of `git diff`, which must have the prefixes a/ and b/.
func ReadDiff(r io.Reader) (Change, error) {
	var d diffReader
	buffered := bufio.NewReaderSize(r, maxLine)
	for continued := false; ; {
		part, more, err := buffered.ReadLine()
		if errors.Is(err, io.EOF) {
			return d.change, nil
		} else if err != nil {
			return Change{}, fmt.Errorf("read the diff: %w", err)
		}
		if !continued {
			d.line(string(part))
		}
		continued = more
	}
}

type diffReader struct {
	change    Change
	file      *changedFile
	inHunk    bool
	test      string // the test that the current line is in
	attribute byte   // the sign of the line with a #[test] or @Test whose function is still to come, or 0
	facts     int
}

func (d *diffReader) line(l string) {
	if paths, ok := strings.CutPrefix(l, "diff --git "); ok {
		// Both halves name the same file, except for a rename or copy, whose own lines follow.
		d.file, d.inHunk = &changedFile{}, false
		d.name(strings.TrimPrefix(text.DiffPath(strings.TrimPrefix(paths[len(paths)/2:], " ")), "b/"))
		d.change.files = append(d.change.files, d.file)
		return
	}
	switch {
	case d.file == nil || l == "":
	case strings.HasPrefix(l, "@@ "):
		_, enclosing, _ := strings.Cut(l[3:], "@@")
		d.inHunk, d.attribute = true, 0
		d.test = declaredTest(strings.TrimSpace(enclosing), true)
	case d.inHunk:
		d.content(l[0], strings.TrimSpace(l[1:]))
	case strings.HasPrefix(l, "new file mode"):
		d.file.added = true
	case strings.HasPrefix(l, "deleted file mode"):
		d.file.deleted, d.file.removes = true, true
	case strings.HasPrefix(l, "Binary files "):
		d.file.removes, d.file.vague = !d.file.added, true
	case strings.HasPrefix(l, "rename from "):
		d.change.files = append(d.change.files, changedPaths([]string{text.DiffPath(l[len("rename from "):])}).files...)
	case strings.HasPrefix(l, "rename to "), strings.HasPrefix(l, "copy to "):
		_, to, _ := strings.Cut(l, " to ")
		d.name(text.DiffPath(to))
	}
}

func (d *diffReader) name(file string) { d.file.path, d.file.isTest = file, plan.IsTest(file) }

func (d *diffReader) count(into *map[string]int, key string, n int) {
	if *into == nil {
		*into = map[string]int{}
	}
	if _, known := (*into)[key]; !known {
		if d.facts >= maxDiffFacts {
			d.file.vague = true
			return
		}
		d.facts++
	}
	(*into)[keep(key)] += n
}

func (d *diffReader) content(sign byte, code string) {
	f, n := d.file, 0
	switch sign {
	case '+':
		n = 1
	case '-':
		n, f.removes = -1, true
	}
	if code == "" || !isSource(f.path) {
		return
	}
	if n != 0 {
		if found := suppression(code); found != "" {
			d.count(&f.suppressions, found, n)
		}
	}
	if !f.isTest && !strings.HasSuffix(f.path, ".rs") {
		return
	}
	d.declaration(sign, code, n)
	if n != 0 && d.test != "" {
		d.count(&f.touched, d.test, 1)
	}
	if n > 0 && (strings.Contains(code, ".only(") || strings.Contains(code, "only: true") || strings.Contains(code, "os._exit(")) {
		f.narrows = true
	}
	if n < 0 {
		for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			d.count(&f.removedWords, word, 1)
		}
	}
}

func (d *diffReader) declaration(sign byte, code string, n int) {
	if code == "#[test]" || strings.HasPrefix(code, "#[") && strings.Contains(code, "::test") || code == "@Test" {
		d.attribute = sign
		return
	}
	name := declaredTest(code, d.attribute != 0)
	if name == "" {
		if strings.HasPrefix(code, "func ") {
			d.test = ""
		}
		return
	}
	if n == 0 && d.attribute == '-' { // The function stays, but is no longer a test.
		n = -1
	}
	if n != 0 {
		d.count(&d.file.declared, name, n)
	}
	d.test = name
	if sign != '-' || d.attribute == '-' { // An added line may follow, under the same attribute.
		d.attribute = 0
	}
}

var (
	testDeclaration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(|(?:async )?def (test\w*)\(|` +
			`(?:await )?(?:it|test)(?:\.\w+)*[( ]\s*(?:"([^"]+)"|'([^']+)'|` + "`([^`]+)`))")
	})
	anyFunction = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\w+ )*(?:fn|void|fun) (\w+)\(`)
	})
)

// declaredTest gives the name of the test that a line declares, or "". After an attribute, any function is a test.
func declaredTest(code string, attributed bool) string {
	match := testDeclaration().FindStringSubmatch(code)
	if match == nil && attributed {
		match = anyFunction().FindStringSubmatch(code)
	}
	if match == nil || match[1] == "TestMain" {
		return ""
	}
	return strings.Join(match[1:], "")
}
