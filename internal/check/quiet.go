package check

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxQuietLine = 16 << 10 // a longer line is passed on unread
	maxHeldBytes = 1 << 20
	maxHeldTests = 1000
)

// quiet takes what is said of passing tests out of a command's output, so that a failure is not
// buried in it. Belay has runners name every test, and the log keeps all of that.
type quiet struct {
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

func (q *quiet) add(p []byte) {
	for part := range bytes.Lines(p) {
		whole := part[len(part)-1] == '\n'
		q.partial = append(q.partial, part...)
		switch {
		case q.midLine || len(q.partial) > maxQuietLine:
			q.out(q.partial)
			q.midLine = !whole
		case whole:
			q.line(q.partial)
		default:
			continue
		}
		q.partial = q.partial[:0]
	}
	q.flush()
}

func (q *quiet) out(p []byte) { q.kept = append(q.kept, p...) }

func (q *quiet) flush() {
	q.sink(q.kept)
	q.kept = q.kept[:0]
}

// end passes on all that is held. A test with no result has hung or crashed.
func (q *quiet) end() {
	q.releaseAll()
	q.out(q.partial)
	q.partial = nil
	q.flush()
}

func (q *quiet) line(raw []byte) {
	line := strings.TrimRight(string(raw), "\r\n")
	if test, ok := cutAnyPrefix(line, "=== RUN   ", "=== CONT  ", "=== NAME  "); ok {
		q.current = test
		return
	}
	bare := strings.TrimLeft(line, " ")
	// An indented result that is not a subtest's is text that a test logged.
	if rest, ok := cutAnyPrefix(bare, "--- PASS: ", "--- SKIP: ", "--- FAIL: "); ok && (bare == line || strings.Contains(rest, "/")) {
		test, _, _ := strings.Cut(rest, " ")
		logged := q.take(test)
		q.current = ""
		if strings.HasPrefix(bare, "--- FAIL") {
			q.out(raw)
			q.out(logged)
		}
		return
	}
	switch {
	case strings.HasPrefix(line, "=== PAUSE "):
		q.current = ""
	case q.current != "" && strings.HasPrefix(line, "    "):
		q.hold(raw)
	case strings.HasPrefix(line, "ok  \t"):
		q.current, q.held, q.heldBytes = "", nil, 0
	case strings.HasPrefix(line, "FAIL\t"):
		q.releaseAll()
		q.out(raw)
	case !onlyReportsPass(line):
		// This may be any test's, as a panic or a data race is, so it is never held.
		if q.current != "" {
			q.release(q.current)
			q.current = ""
		}
		q.out(raw)
	}
}

func (q *quiet) hold(line []byte) {
	i := q.index(q.current)
	if i < 0 {
		i, q.held = len(q.held), append(q.held, heldLog{test: q.current})
	}
	q.held[i].lines, q.heldBytes = append(q.held[i].lines, line...), q.heldBytes+len(line)
	if q.heldBytes > maxHeldBytes || len(q.held) > maxHeldTests {
		q.release(q.held[0].test)
	}
}

func (q *quiet) index(test string) int {
	return slices.IndexFunc(q.held, func(h heldLog) bool { return h.test == test })
}

// take removes what a test has logged, and gives it.
func (q *quiet) take(test string) []byte {
	i := q.index(test)
	if i < 0 {
		return nil
	}
	lines := q.held[i].lines
	q.held, q.heldBytes = slices.Delete(q.held, i, i+1), q.heldBytes-len(lines)
	return lines
}

// release passes on what a test has logged, under its name.
func (q *quiet) release(test string) {
	if logged := q.take(test); len(logged) > 0 {
		q.out([]byte("=== RUN   " + test + "\n"))
		q.out(logged)
	}
}

func (q *quiet) releaseAll() {
	if q.current != "" && q.index(q.current) < 0 {
		defer q.out([]byte("=== RUN   " + q.current + "\n"))
	}
	for len(q.held) > 0 {
		q.release(q.held[0].test)
	}
	q.current = ""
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
