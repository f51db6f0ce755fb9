package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/problem"
	"belay/internal/text"
)

// maxFaults is how many faults one error lists.
const maxFaults = 50

// whole stands for the plan itself where a step's index is expected, and for a key where an item's is.
const whole = -1

// spot names a value in a plan: an item of a key of a step.
type spot struct {
	step int
	key  string
	item int
}

type fault struct {
	line    int
	message string
}

// faults collects all that is wrong with a plan, so that it can be mended in one go.
type faults struct {
	file  string
	lines map[spot]int // empty for a plan built in code
	list  []fault
	more  bool
}

// full reports that no more faults will be listed, so that none need be worked out.
func (f *faults) full() bool {
	if len(f.list) >= maxFaults {
		f.more = true
	}
	return f.more
}

func (f *faults) add(line int, format string, args ...any) {
	if !f.full() {
		f.list = append(f.list, fault{line, text.Line(fmt.Sprintf(format, args...))})
	}
}

// line finds a value's line, or else that of what holds it.
func (f *faults) line(at spot) int {
	return cmp.Or(f.lines[at], f.lines[spot{at.step, at.key, whole}], f.lines[spot{at.step, "", whole}])
}

func (f *faults) err() error {
	if len(f.list) == 0 {
		return nil
	}
	slices.SortStableFunc(f.list, func(a, b fault) int { return a.line - b.line })
	var lines []string
	for _, x := range f.list {
		switch {
		case f.file == "":
			lines = append(lines, x.message)
		case x.line == 0:
			lines = append(lines, fmt.Sprintf("%s: %s", text.Line(f.file), x.message))
		default:
			lines = append(lines, fmt.Sprintf("%s:%d: %s", text.Line(f.file), x.line, x.message))
		}
	}
	if f.more {
		lines = append(lines, fmt.Sprintf("only the first %d faults are listed", maxFaults))
	}
	return problem.New(problem.Usage, "%s", strings.Join(lines, "\n"))
}

// quote shows a user's value in a message.
func quote(s string) string { return `"` + text.Clip(s, 100) + `"` }
