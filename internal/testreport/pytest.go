package testreport

import "strings"

// pytestFormat reads pytest at any verbosity, with or without -r and xdist.
type pytestFormat struct {
	batch
	progress bool   // tests are being run, and no report of failures has begun
	summary  bool   // the short summary is being read
	verbose  bool   // the progress named the tests
	file     string // the file whose row of dots may go on in the next line
	waiting  string // a test whose own output has come between its name and its result
}

func (f *pytestFormat) read(l line) bool {
	t := l.text
	if l.indent > 0 {
		return false
	}
	if t[0] == '=' || isDigit(t[0]) || strings.HasPrefix(t, "no tests ran") {
		if f.heading(t) {
			return true
		}
	}
	switch {
	case f.summary:
		return f.summaryLine(t)
	case f.progress:
		return f.progressLine(t)
	}
	return false
}

func (f *pytestFormat) heading(t string) bool {
	title := strings.Trim(t, "= ")
	if i := strings.LastIndex(title, " in "); i >= 0 {
		seconds, _, _ := strings.Cut(title[i+4:], " ")
		if isDuration(seconds) && strings.Contains(seconds, ".") {
			if totals, ok := readCounts(title); ok || title[:i] == "no tests ran" {
				f.commit(totals)
				*f = pytestFormat{batch: f.batch}
				return true
			}
		}
	}
	switch title {
	case "test session starts":
		f.end()
		f.progress = true
	case "short test summary info":
		f.progress, f.summary = false, true
	case "FAILURES", "ERRORS", "PASSES", "warnings summary":
		f.progress = false
	default:
		return false
	}
	return true
}

func pytestStatus(word string) (status, bool) {
	switch word {
	case "PASSED", "XPASS":
		return passed, true
	case "FAILED", "ERROR":
		return failed, true
	}
	return skipped, word == "SKIPPED" || word == "XFAIL"
}

// cutNodeID splits a test's id from what follows it. Only its parameters, in brackets, may hold spaces.
func cutNodeID(t string) (id, rest string) {
	id, rest, _ = strings.Cut(t, " ")
	if strings.Contains(id, "[") {
		for _, end := range []string{"] PASSED", "] FAILED", "] SKIPPED", "] ERROR", "] XFAIL", "] XPASS", "] - ", "] <- "} {
			if i := strings.Index(t, end); i >= 0 {
				return t[:i+1], t[i+2:]
			}
		}
		if i := strings.LastIndexByte(t, ']'); i >= 0 {
			return t[:i+1], strings.TrimSpace(t[i+1:])
		}
	}
	return id, rest
}

func (f *pytestFormat) record(id string, s status) {
	if file, name, ok := strings.Cut(id, "::"); ok && s == failed {
		f.addFailureOnce(file, name)
	} else if ok {
		f.add(file, name, s)
	}
}

func (f *pytestFormat) progressLine(t string) bool {
	if strings.HasPrefix(t, "[gw") { // xdist writes "[gw0] [ 50%] PASSED id".
		_, t, _ = strings.Cut(t, "] ")
		if strings.HasPrefix(t, "[") {
			_, t, _ = strings.Cut(t, "] ")
		}
		word, id, _ := strings.Cut(t, " ")
		if s, ok := pytestStatus(word); ok {
			f.verbose = true
			f.record(id, s)
		}
		return true
	}
	first, rest, _ := strings.Cut(t, " ")
	if strings.Contains(first, "::") && strings.Contains(first, ".") {
		f.waiting, rest = cutNodeID(t)
		if inherited, ok := strings.CutPrefix(rest, "<- "); ok {
			_, rest, _ = strings.Cut(inherited, " ")
		}
		first, rest, _ = strings.Cut(rest, " ")
	}
	if s, ok := pytestStatus(first); ok && f.waiting != "" {
		f.record(f.waiting, s)
		f.verbose, f.waiting = true, ""
		return true
	}
	if strings.HasSuffix(first, ".py") {
		f.file = first
		first, _, _ = strings.Cut(rest, " ")
	}
	if f.file == "" || f.verbose || !strings.HasSuffix(t, "%]") || strings.Trim(first, ".FEsxX") != "" {
		return false
	}
	count := func(marks string) int { return strings.Count(first, marks[:1]) + strings.Count(first, marks[1:]) }
	g := f.group(f.file)
	g.stated = g.stated.plus(Counts{count(".X"), count("FE"), count("sx")})
	return true
}

func (f *pytestFormat) summaryLine(t string) bool {
	word, rest, _ := strings.Cut(t, " ")
	s, ok := pytestStatus(word)
	if !ok {
		return false
	}
	switch id, _ := cutNodeID(rest); {
	case word == "ERROR" && !strings.Contains(id, "::"):
		f.group(id).Broken = true
	case s == failed || !f.verbose:
		f.record(id, s)
	}
	return true
}

func (f *pytestFormat) end() {
	f.commitIfAny()
	*f = pytestFormat{batch: f.batch}
}
