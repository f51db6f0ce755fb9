package testreport

import "strings"

// mochaFormat reads Mocha's spec reporter, which has no first line. Results count once "N passing" follows them.
type mochaFormat struct {
	batch
	titles   headings
	totals   Counts
	summary  bool // the lines of the summary are being read
	failures int  // how many numbered failures have been seen
	details  int  // how many failures are still to be described after the summary
}

func (f *mochaFormat) read(l line) bool {
	n, rest, numbered := cutNumber(l.text)
	if numbered && l.indent == 2 && f.readSummary(n, rest) {
		return true
	}
	if f.summary {
		f.end()
	}
	if l.indent == 0 && strings.HasPrefix(l.text, "> ") { // npm starts another script.
		f.end()
	}
	if l.indent < 2 || l.indent%2 != 0 {
		return false
	}
	depth := l.indent/2 - 1
	name, s, marked := cutMark(l.text)
	switch failure := numbered && strings.HasPrefix(rest, ") "); {
	case failure && f.details > 0 && depth == 0:
		f.details--
	case failure && n == f.failures+1:
		f.failures++
		f.add("", f.titles.qualify(depth, rest[2:]), failed)
	case marked && s == passed:
		name, _ = cutDuration(name)
		f.add("", f.titles.qualify(depth, name), passed)
	case strings.HasPrefix(name, "- "):
		f.add("", f.titles.qualify(depth, name[2:]), skipped)
	case !strings.HasPrefix(name, "at "):
		f.titles.set(depth, name)
	}
	return false
}

func (f *mochaFormat) readSummary(n int, rest string) bool {
	switch {
	case strings.HasPrefix(rest, " passing ("):
		if f.summary {
			f.end()
		}
		f.summary, f.totals = true, Counts{Passed: n}
	case f.summary && rest == " pending":
		f.totals.Skipped = n
	case f.summary && rest == " failing":
		f.totals.Failed, f.details = n, n
	default:
		return false
	}
	return true
}

func (f *mochaFormat) end() {
	if f.summary {
		// Lines of other programs can look like results. Mocha's own come last.
		g := f.group("")
		for _, s := range statuses {
			names := g.names(s)
			*names = (*names)[max(0, len(*names)-*f.totals.of(s)):]
		}
		g.Unnamed = Counts{}
		f.commit(f.totals)
	}
	f.discard()
	f.summary, f.failures = false, 0
}
