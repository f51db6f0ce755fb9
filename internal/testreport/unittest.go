package testreport

import "strings"

// unittestFormat reads Python's unittest, with or without -v. Results count once "Ran N tests" follows them.
type unittestFormat struct {
	batch
	file, name string // the test whose result comes next
	ran        int
	summary    bool // the line before was "Ran N tests"
	notTests   int  // failures that unittest counts as tests, although they are failed imports
}

func (f *unittestFormat) read(l line) bool {
	t := l.text
	if f.summary {
		f.summary = false
		if strings.HasPrefix(t, "OK") || strings.HasPrefix(t, "FAILED") || strings.HasPrefix(t, "NO TESTS RAN") {
			f.verdict(t)
			return true
		}
	}
	if l.indent > 0 {
		return false
	}
	if rest, ok := strings.CutPrefix(t, "Ran "); ok {
		f.ran, rest, ok = cutNumber(rest)
		f.summary = ok && strings.HasPrefix(rest, " test") && strings.Contains(rest, " in ")
		return f.summary
	}
	if strings.HasPrefix(t, "FAIL: ") || strings.HasPrefix(t, "ERROR: ") || strings.HasPrefix(t, "UNEXPECTED SUCCESS: ") {
		_, id, _ := strings.Cut(t, ": ")
		return f.failure(id)
	}
	if strings.HasPrefix(t, "test") || strings.HasPrefix(t, "runTest") {
		if file, name, ok := unittestID(t); ok {
			f.file, f.name = file, name
		}
	}
	if f.name == "" {
		return false
	}
	if _, verdict, ok := strings.Cut(t, " ... "); ok {
		t = verdict
	}
	switch {
	case t == "ok":
		f.add(f.file, f.name, passed)
	case strings.HasPrefix(t, "skipped "), t == "expected failure":
		f.add(f.file, f.name, skipped)
	case t != "FAIL" && t != "ERROR": // Failures are named again at the end.
		return false
	}
	f.name = ""
	return true
}

// unittestID reads "test_x (pkg.mod.Class.test_x)". Before Python 3.11 the brackets end with the class.
func unittestID(t string) (file, name string, ok bool) {
	method, rest, _ := strings.Cut(t, " (")
	full, _, closed := strings.Cut(rest, ")")
	if !closed || strings.Contains(method, " ") || strings.Contains(full, " ") {
		return "", "", false
	}
	full = strings.TrimSuffix(full, "."+method)
	if full == "unittest.loader._FailedTest" {
		return moduleFile(method), "", true
	}
	i := strings.LastIndexByte(full, '.')
	if i < 0 || strings.HasSuffix(method, "Module") {
		return moduleFile(full), method, true
	}
	return moduleFile(full[:i]), full[i+1:] + "." + method, true
}

func moduleFile(module string) string { return strings.ReplaceAll(module, ".", "/") + ".py" }

func (f *unittestFormat) failure(id string) bool {
	file, name, ok := unittestID(id)
	switch {
	case !ok:
	case name == "":
		f.group(file).Broken = true
		f.notTests++
	case strings.HasPrefix(id, "setUp"), strings.HasPrefix(id, "tearDown"):
		f.group(file).Broken = true
	default:
		f.addFailureOnce(file, name)
	}
	return ok
}

// verdict reads "FAILED (failures=3, skipped=1)". Its failures count subtests, so the names are counted instead.
func (f *unittestFormat) verdict(t string) {
	var totals Counts
	for _, key := range []string{"skipped=", "expected failures="} {
		_, value, _ := strings.Cut(t, key)
		n, _, _ := cutNumber(value)
		totals.Skipped += n
	}
	for _, g := range f.order {
		totals.Failed += g.Counts().Failed
	}
	totals.Passed = max(0, f.ran-f.notTests-totals.Total())
	f.commit(totals)
	*f = unittestFormat{batch: f.batch}
}

func (f *unittestFormat) end() { f.discard() }
