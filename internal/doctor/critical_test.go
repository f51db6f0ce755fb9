package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"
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
