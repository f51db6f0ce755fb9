package testreport

import "strings"

// nodeFormat reads the spec reporter of `node --test`. Results count once its summary follows them.
type nodeFormat struct {
	tree
	repeat bool // the next result repeats a failure, in the list after the summary
}

func (f *nodeFormat) read(l line) bool {
	t := l.text
	if t[0] < 0x80 {
		f.repeat = f.repeat || strings.HasPrefix(t, "test at ")
		return false
	}
	if strings.HasPrefix(t, "ℹ tests ") {
		f.commit(Counts{})
		f.tree = tree{batch: f.batch}
		return true
	}
	if title, ok := strings.CutPrefix(t, "▶ "); ok {
		if title, closes := cutDuration(title); closes {
			f.result(l.indent/2, title, passed)
		} else {
			f.titles.set(l.indent/2, title)
		}
		return true
	}
	name, s, ok := cutMark(t)
	if !ok {
		return false
	}
	name, s = cutDirective(name, s)
	if i := strings.LastIndex(name, "ms) # "); i >= 0 { // A reason stands in place of the directive.
		name, s = name[:i+len("ms)")], skipped
	}
	// Node's times have a fraction, and Mocha's do not.
	bare, timed := cutDuration(name)
	if !timed || !strings.Contains(name[len(bare):], ".") {
		return false
	}
	if !f.repeat || s != failed {
		f.result(l.indent/2, bare, s)
	}
	f.repeat = false
	return true
}

func (f *nodeFormat) end() { f.discard() }
