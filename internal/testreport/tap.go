package testreport

import (
	"cmp"
	"strings"
)

// tapFormat reads the Test Anything Protocol. Results count only if the output has a version or plan line.
type tapFormat struct {
	tree
	confirmed   bool
	afterResult bool
	yamlIndent  int // of the open block of diagnostics, or 0
}

func (f *tapFormat) read(l line) bool {
	t, afterResult := l.text, f.afterResult
	f.afterResult = false
	if f.yamlIndent > 0 && l.indent >= f.yamlIndent {
		if t == "..." && l.indent == f.yamlIndent {
			f.yamlIndent = 0
		}
		return true
	}
	f.yamlIndent = 0
	switch {
	case t == "---" && afterResult:
		f.yamlIndent = l.indent
	case strings.HasPrefix(t, "TAP version "):
		f.end()
		f.confirmed = true
	case strings.HasPrefix(t, "1.."):
		_, rest, ok := cutNumber(t[3:])
		f.confirmed = f.confirmed || ok && (rest == "" || strings.HasPrefix(rest, " #"))
	case strings.HasPrefix(t, "# Subtest: "):
		f.titles.set(l.indent/4, t[len("# Subtest: "):])
	case strings.HasPrefix(t, "ok "):
		return f.point(l.indent/4, t[len("ok "):], passed)
	case strings.HasPrefix(t, "not ok "):
		return f.point(l.indent/4, t[len("not ok "):], failed)
	case strings.HasPrefix(t, "Bail out!") && f.confirmed:
		f.group("").Broken = true
	default:
		return false
	}
	return true
}

func (f *tapFormat) point(depth int, t string, s status) bool {
	_, name, numbered := cutNumber(t)
	if !numbered && !strings.HasPrefix(t, "- ") {
		return false
	}
	name, s = cutDirective(strings.TrimPrefix(strings.TrimSpace(name), "- "), s)
	f.result(depth, cmp.Or(name, "(no name)"), s)
	f.afterResult = true
	return true
}

func (f *tapFormat) end() {
	if f.confirmed {
		f.commit(Counts{})
	}
	f.discard()
	*f = tapFormat{tree: tree{batch: f.batch}}
}
