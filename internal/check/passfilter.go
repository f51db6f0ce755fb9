package check

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxFilteredLine = 16 << 10 // a longer line is passed on unread
	maxHeldBytes    = 1 << 20
	maxHeldTests    = 1000
)

// passFilter takes what is said of passing tests out of a command's output, so that a failure is not
// buried in it. Belay has runners name every test, and the log keeps all of that.
type passFilter struct {
	sink    func([]byte)
	kept    []byte // on its way to the sink, which is slow to take single lines
	partial []byte
	midLine bool // the start of this line was passed on already

	// `go test -v` prints what a test logs before it says whether the test passed.
	current   string // the Go test that is printing, or ""
	held      []heldLog
	heldBytes int
}

// heldLog is what a Go test with no result yet has logged.
type heldLog struct {
	test  string
	lines []byte
}

func (f *passFilter) add(p []byte) {
	for part := range bytes.Lines(p) {
		whole := part[len(part)-1] == '\n'
		f.partial = append(f.partial, part...)
		switch {
		case f.midLine || len(f.partial) > maxFilteredLine:
			f.out(f.partial)
			f.midLine = !whole
		case whole:
			f.line(f.partial)
		default:
			continue
		}
		f.partial = f.partial[:0]
	}
	f.flush()
}

func (f *passFilter) out(p []byte) { f.kept = append(f.kept, p...) }

func (f *passFilter) flush() {
	f.sink(f.kept)
	f.kept = f.kept[:0]
}

// end passes on all that is held. A test with no result has hung or crashed.
func (f *passFilter) end() {
	f.releaseAll()
	f.out(f.partial)
	f.partial = nil
	f.flush()
}

func (f *passFilter) line(raw []byte) {
	line := strings.TrimRight(string(raw), "\r\n")
	if test, ok := cutAnyPrefix(line, "=== RUN   ", "=== CONT  ", "=== NAME  "); ok {
		f.current = test
		return
	}
	bare := strings.TrimLeft(line, " ")
	// An indented result that is not a subtest's is text that a test logged.
	if rest, ok := cutAnyPrefix(bare, "--- PASS: ", "--- SKIP: ", "--- FAIL: "); ok && (bare == line || strings.Contains(rest, "/")) {
		test, _, _ := strings.Cut(rest, " ")
		logged := f.take(test)
		f.current = ""
		if strings.HasPrefix(bare, "--- FAIL") {
			f.out(raw)
			f.out(logged)
		}
		return
	}
	switch {
	case strings.HasPrefix(line, "=== PAUSE "):
		f.current = ""
	case f.current != "" && strings.HasPrefix(line, "    "):
		f.hold(raw)
	case strings.HasPrefix(line, "ok  \t"):
		f.current, f.held, f.heldBytes = "", nil, 0
	case strings.HasPrefix(line, "FAIL\t"):
		f.releaseAll()
		f.out(raw)
	case !onlyReportsPass(line):
		// This may be any test's, as a panic or a data race is, so it is never held.
		if f.current != "" {
			f.release(f.current)
			f.current = ""
		}
		f.out(raw)
	}
}

func (f *passFilter) hold(line []byte) {
	i := f.index(f.current)
	if i < 0 {
		i, f.held = len(f.held), append(f.held, heldLog{test: f.current})
	}
	f.held[i].lines, f.heldBytes = append(f.held[i].lines, line...), f.heldBytes+len(line)
	if f.heldBytes > maxHeldBytes || len(f.held) > maxHeldTests {
		f.release(f.held[0].test)
	}
}

func (f *passFilter) index(test string) int {
	return slices.IndexFunc(f.held, func(h heldLog) bool { return h.test == test })
}

// take removes what a test has logged, and gives it.
func (f *passFilter) take(test string) []byte {
	i := f.index(test)
	if i < 0 {
		return nil
	}
	lines := f.held[i].lines
	f.held, f.heldBytes = slices.Delete(f.held, i, i+1), f.heldBytes-len(lines)
	return lines
}

// release passes on what a test has logged, under its name.
func (f *passFilter) release(test string) {
	if logged := f.take(test); len(logged) > 0 {
		f.out([]byte("=== RUN   " + test + "\n"))
		f.out(logged)
	}
}

func (f *passFilter) releaseAll() {
	if f.current != "" && f.index(f.current) < 0 {
		defer f.out([]byte("=== RUN   " + f.current + "\n"))
	}
	for len(f.held) > 0 {
		f.release(f.held[0].test)
	}
	f.current = ""
}

// onlyReportsPass reports whether a line says no more than that a test passed, or that a package has none.
func onlyReportsPass(line string) bool {
	if before, _, ok := strings.Cut(strings.Replace(line, "✔ ", "✓ ", 1), "✓ "); ok { // JavaScript's runners, perhaps after a workspace's prefix
		before = strings.TrimSpace(before)
		return before == "" || strings.HasSuffix(before, ":") && strings.Count(before, " ") < 2
	}
	if number, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "ok "); ok { // TAP
		return number != "" && number[0] >= '0' && number[0] <= '9'
	}
	pytest := strings.Contains(line, "::") && (strings.Contains(line, " PASSED ") || strings.HasSuffix(line, " PASSED"))
	cargoOrUnittest := strings.HasSuffix(line, " ... ok")
	return pytest || cargoOrUnittest || line == "PASS" || strings.HasPrefix(line, "?   \t")
}

func cutAnyPrefix(s string, prefixes ...string) (rest string, ok bool) {
	for _, prefix := range prefixes {
		if rest, ok = strings.CutPrefix(s, prefix); ok {
			break
		}
	}
	return rest, ok
}
