package testreport

import (
	"encoding/json"
	"strings"
)

// goFormat reads `go test`, plain or with -v or -json. Plain output names a package after its tests.
type goFormat struct {
	batch
	verbose bool
}

func (f *goFormat) read(l line) bool {
	switch t := l.text; {
	case strings.HasPrefix(t, "=== RUN "):
		f.verbose = f.verbose || l.indent == 0
	case strings.HasPrefix(t, `{"Time":"`), strings.HasPrefix(t, `{"Action":"`):
		f.event(t)
	case strings.HasSuffix(t, "s)") && strings.Contains(t, "--- "):
		return f.result(l)
	case l.indent == 0 && (strings.HasPrefix(t, "ok  \t") || strings.HasPrefix(t, "FAIL\t") || strings.HasPrefix(t, "?   \t")):
		f.endPackage(t)
	default:
		return false
	}
	return true
}

func goStatus(word string) (status, bool) {
	switch word {
	case "PASS", "pass":
		return passed, true
	case "FAIL", "fail":
		return failed, true
	}
	return skipped, word == "SKIP" || word == "skip"
}

// result reads "--- PASS: TestName (0.00s)", which may follow a test's own unfinished line.
func (f *goFormat) result(l line) bool {
	rest, timed := cutDuration(l.text[strings.LastIndex(l.text, "--- ")+4:])
	word, name, _ := strings.Cut(rest, ": ")
	s, ok := goStatus(word)
	// An indented result that is not a subtest's is text that a test logged.
	if timed && ok && name != "" && (l.indent == 0 || strings.Contains(name, "/")) {
		f.add("", name, s)
	}
	return timed && ok
}

func (f *goFormat) endPackage(t string) {
	verdict, rest, _ := strings.Cut(t, "\t")
	name, _, _ := strings.Cut(rest, "\t")
	name, _, _ = strings.Cut(name, " ")
	g := f.group("")
	g.Path = keep(name)
	if verdict == "FAIL" {
		g.Broken = g.Counts().Failed == 0
	} else {
		g.Failed, g.Unnamed.Failed = nil, 0 // They were only text that a test printed.
	}
	g.Partial = !f.verbose && !g.Broken && !strings.Contains(rest, "[no test")
	f.verbose = false
	f.commit(Counts{})
}

func (f *goFormat) event(t string) {
	// Most events are output, and decoding them would take most of the time.
	_, action, _ := strings.Cut(t, `"Action":"`)
	action, _, _ = strings.Cut(action, `"`)
	s, ok := goStatus(action)
	var e struct{ Package, Test string }
	if !ok || json.Unmarshal([]byte(t), &e) != nil || e.Package == "" {
		return
	}
	if e.Test != "" {
		f.add(e.Package, e.Test, s)
	} else if g := f.group(e.Package); s == failed {
		g.Broken = g.Counts().Failed == 0
	}
}

func (f *goFormat) end() { f.commitIfAny() }
