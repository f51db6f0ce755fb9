package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"belay/internal/run"
)

func TestCriticalPath(t *testing.T) {
	// A span is OWNER/KIND FROM TO, in seconds. A link is WAIT+WHAT.
	for name, c := range map[string]struct{ spans, want string }{
		"nothing":  {"", ""},
		"one step": {"a/work 1 4, a/check 5 6, a/review 6 8", "1+a/work 1+a/check 0+a/review"},
		"a step that ran beside the slow one is left out": {
			"a/work 0 5, a/check 7 9, b/work 0 3, b/check 3 6, final/check 9 10", "0+a/work 2+a/check 0+final/check"},
		"a step waits for the one before it": {
			"a/work 0 2, a/check 2 3, c/work 0 4, c/check 4 6, b/work 5 9", "0+a/work 0+a/check 2+b/work"},
		"a landing waits for another": {
			"a/work 0 2, a/land 2 6, b/work 0 3, b/land 6 9", "0+a/work 0+a/land 0+b/land"},
		"a landing's check waits for the slot of a step that goes on": {
			"a/work 0 2, b/work 0 1, a/land 2 4, b/land 4 8, a/land 4 6", "0+a/work 0+a/land 0+b/land"},
		"a check of the base runs beside the worker": {
			"a/work 0 2, b/work 2 9, b/base 3 5, b/check 9 10", "0+a/work 0+b/work 0+b/check"},
	} {
		start := time.Unix(0, 0)
		var spans []span
		for words := range strings.FieldsFuncSeq(c.spans, func(r rune) bool { return r == ',' }) {
			var what string
			var from, to int64
			if _, err := fmt.Sscan(words, &what, &from, &to); err != nil {
				t.Fatal(err)
			}
			owner, kind, _ := strings.Cut(what, "/")
			spans = append(spans, span{what: what, owner: owner, landing: kind == "land", from: time.Unix(from, 0), to: time.Unix(to, 0)})
		}
		var got []string
		for _, link := range criticalPath(spans, start) {
			got = append(got, fmt.Sprint(link.Before/1000, "+", link.What))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestChecksThatRanAtOnceAreOneLink(t *testing.T) {
	check := func(command string, millis int64) run.CheckResult {
		return run.CheckResult{Command: command, Started: time.Unix(1, 0), Millis: millis, Log: run.Log{File: command}}
	}
	train := run.Event{Time: time.Unix(9, 0), Body: &run.Combined{Step: "a", Results: run.Results{check("slow", 3000), check("quick", 2000)}}}
	path := timeSpent(&run.Run{Created: time.Unix(0, 0), Events: []run.Event{train}}).Path
	if want := (Link{What: "check of a: slow", Before: 1000, Millis: 3000}); len(path) != 1 || path[0] != want {
		t.Errorf("got %+v, want only %+v", path, want)
	}
}
