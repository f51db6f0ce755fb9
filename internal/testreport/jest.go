package testreport

import "strings"

// jestFormat reads Jest's default reporter, with or without --verbose. Results count once its summary follows them.
type jestFormat struct {
	batch
	file    string
	failing bool // the file's line said FAIL
	listing bool // the file's tests are being listed, before any description of a failure
	titles  headings
}

func (f *jestFormat) read(l line) bool {
	t := l.text
	switch {
	case l.indent <= 1 && (strings.HasPrefix(t, "PASS ") || strings.HasPrefix(t, "FAIL ")):
		file, _ := cutDuration(strings.TrimSpace(t[5:]))
		if file = file[strings.LastIndexByte(file, ' ')+1:]; !isScriptFile(file) { // A project's name may come first.
			return false
		}
		f.file, f.failing, f.listing = file, t[0] == 'F', true
		f.group(file)
	case l.indent == 0 && strings.HasPrefix(t, "Tests: ") && strings.HasSuffix(t, " total"):
		totals, _ := readCounts(t)
		f.commit(totals)
		f.file = ""
	case l.indent == 0 && strings.HasPrefix(t, "No tests found, exiting with code"):
		f.commit(Counts{})
	case f.file == "" || l.indent < 2:
		return false
	case l.indent == 2 && strings.HasPrefix(t, "● "):
		f.listing = false
		if name := t[len("● "):]; name == "Test suite failed to run" {
			f.group(f.file).Broken = true
		} else if f.failing && name != "Console" {
			f.addFailureOnce(f.file, strings.ReplaceAll(name, " › ", separator))
		}
	case f.listing:
		return f.listed(l)
	default:
		return false
	}
	return true
}

func (f *jestFormat) listed(l line) bool {
	depth := l.indent/2 - 1
	name, s, ok := cutMark(l.text)
	if !ok {
		f.titles.set(depth, name)
		return false
	}
	if s == skipped {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "skipped "), "todo ")
	}
	name, _ = cutDuration(name)
	f.add(f.file, f.titles.qualify(depth, name), s)
	return true
}

func (f *jestFormat) end() { f.discard() }
