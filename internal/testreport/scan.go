package testreport

import (
	"strconv"
	"strings"
)

const (
	digits = "0123456789"
	// maxNesting bounds the suites within suites that become part of a name.
	maxNesting = 16
)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// cutNumber takes a count off the start of s.
func cutNumber(s string) (n int, rest string, ok bool) {
	end := 0
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	if end == 0 || end > 9 {
		return 0, s, false
	}
	n, _ = strconv.Atoi(s[:end]) // It is a short run of digits.
	return n, s[end:], true
}

// readCounts adds up phrases such as "2 failed, 5 passed". It reports whether it found any.
func readCounts(s string) (c Counts, found bool) {
	previous := ""
	for word := range strings.FieldsSeq(s) {
		n, rest, ok := cutNumber(strings.TrimPrefix(previous, "("))
		previous = word
		if !ok || rest != "" {
			continue
		}
		switch strings.TrimRight(word, ",;)") {
		case "passed", "xpassed":
			c.Passed += n
		case "failed":
			c.Failed += n
		case "skipped", "ignored", "todo", "xfailed":
			c.Skipped += n
		case "error", "errors", "deselected", "total":
		default:
			continue
		}
		found = true
	}
	return c, found
}

func isDuration(s string) bool {
	unit := strings.TrimLeft(s, digits+". ")
	return s != "" && isDigit(s[0]) && (unit == "ms" || unit == "s" || unit == "m")
}

// cutDuration takes a time such as " (3 ms)" off the end of s.
func cutDuration(s string) (string, bool) {
	if strings.HasSuffix(s, ")") {
		if i := strings.LastIndex(s, " ("); i >= 0 && isDuration(s[i+2:len(s)-1]) {
			return s[:i], true
		}
	}
	return s, false
}

// cutMark takes the symbol with which JavaScript runners show a result off the start of s.
func cutMark(s string) (name string, result status, ok bool) {
	if s[0] < 0x80 {
		return s, 0, false
	}
	switch mark, name, _ := strings.Cut(s, " "); mark {
	case "✓", "✔", "√":
		return name, passed, true
	case "×", "✕", "✖":
		return name, failed, true
	case "↓", "○", "✎", "﹣", "□", "⚠":
		return name, skipped, true
	}
	return s, 0, false
}

func isScriptFile(name string) bool {
	i := strings.LastIndexByte(name, '.')
	switch name[i+1:] {
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "coffee":
		return i > 0
	}
	return false
}

// headings holds the title of the open suite at each depth.
type headings [maxNesting]string

func (h *headings) set(depth int, title string) {
	if depth >= 0 && depth < maxNesting {
		h[depth] = title
	}
}

// qualify puts the titles of the enclosing suites before a name.
func (h *headings) qualify(depth int, name string) string {
	var b strings.Builder
	for _, title := range h[:max(0, min(depth, maxNesting))] {
		if title != "" {
			b.WriteString(title)
			b.WriteString(separator)
		}
	}
	return b.String() + name
}
