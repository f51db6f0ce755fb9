package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// maxMistakes is how many mistakes one error lists.
const maxMistakes = 50

// noIndex is used in place of a step's index to mean the plan itself, and in place of an item's to mean the whole key.
const noIndex = -1

// location identifies a value in a plan by its step, its key, and its place in that key's list.
type location struct {
	step int
	key  string
	item int
}

type mistake struct {
	line    int
	message string
}

// mistakes collects all that is wrong with a plan, so that it can all be fixed at once.
type mistakes struct {
	file  string
	lines map[location]int // empty for a plan built in code
	list  []mistake
	more  bool
}

// full reports that the list has reached its limit, so callers can skip costly messages.
func (m *mistakes) full() bool {
	if len(m.list) >= maxMistakes {
		m.more = true
	}
	return m.more
}

func (m *mistakes) add(line int, format string, args ...any) {
	if !m.full() {
		m.list = append(m.list, mistake{line, text.Line(fmt.Sprintf(format, args...))})
	}
}

// line finds a value's line, or else the line of its key, or else of its step.
func (m *mistakes) line(at location) int {
	return cmp.Or(m.lines[at], m.lines[location{at.step, at.key, noIndex}], m.lines[location{at.step, "", noIndex}])
}

func (m *mistakes) err() error {
	if len(m.list) == 0 {
		return nil
	}
	slices.SortStableFunc(m.list, func(a, b mistake) int { return a.line - b.line })
	var lines []string
	for _, x := range m.list {
		switch {
		case m.file == "":
			lines = append(lines, x.message)
		case x.line == 0:
			lines = append(lines, fmt.Sprintf("%s: %s", text.Line(m.file), x.message))
		default:
			lines = append(lines, fmt.Sprintf("%s:%d: %s", text.Line(m.file), x.line, x.message))
		}
	}
	if m.more {
		lines = append(lines, fmt.Sprintf("only the first %d mistakes are listed", maxMistakes))
	}
	return problem.New(problem.Usage, "%s", strings.Join(lines, "\n"))
}

// quote shows a user's value in a message.
func quote(s string) string { return `"` + text.Clip(s, 100) + `"` }
