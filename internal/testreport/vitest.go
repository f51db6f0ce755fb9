package testreport

import "strings"

// vitestFormat reads Vitest's default and verbose reporters. The default one counts each file's tests.
// It also lists those that are slow, but only failures are taken from that list, as it varies from run to run.
type vitestFormat struct {
	batch
	running bool
}

func (f *vitestFormat) read(l line) bool {
	switch t := l.text; {
	case strings.HasPrefix(t, "RUN  v"):
		f.end()
		f.running = true
	case !f.running:
		return false
	case strings.HasPrefix(t, "Tests  "), strings.HasPrefix(t, "No test files found"):
		totals, _ := readCounts(t)
		f.commit(totals)
		f.running = false
	case strings.HasPrefix(t, "FAIL  "):
		t = cutProject(t[len("FAIL  "):])
		if file, name, ok := strings.Cut(t, separator); ok {
			f.addFailureOnce(file, name)
		} else if file, _, ok := strings.Cut(t, " [ "); ok {
			f.group(file).Broken = true
		}
	case strings.HasPrefix(t, "⎯") && strings.Contains(t, " Unhandled Errors "):
		f.group("").Broken = true
	default:
		rest, s, ok := cutMark(t)
		if !ok {
			rest, ok = strings.CutPrefix(t, "❯ ")
		}
		if ok && l.indent == 1 {
			f.result(cutProject(rest), s)
		}
		return ok
	}
	return true
}

// cutProject takes a project's label, such as "|web| ", off the start of a file's name.
func cutProject(t string) string {
	if t = strings.TrimSpace(t); strings.HasPrefix(t, "|") {
		_, t, _ = strings.Cut(t, "| ")
	}
	return t
}

func (f *vitestFormat) result(t string, s status) {
	if file, name, ok := strings.Cut(t, separator); ok && isScriptFile(file) {
		if i := strings.LastIndexByte(name, ' '); i >= 0 && isDuration(name[i+1:]) {
			name = name[:i]
		}
		f.add(file, name, s)
	} else if i := strings.LastIndex(t, " ("); i >= 0 {
		if total, rest, ok := cutNumber(t[i+2:]); ok && strings.HasPrefix(rest, " test") {
			counts, _ := readCounts(rest)
			counts.Passed = max(0, total-counts.Total())
			g := f.group(strings.TrimSpace(t[:i]))
			g.stated = g.stated.plus(counts)
		}
	}
}

func (f *vitestFormat) end() { f.commitIfAny() }
