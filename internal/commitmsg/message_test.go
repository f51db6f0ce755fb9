package commitmsg

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSubject(t *testing.T) {
	const long = "In index.js, add exports.pick(url, keysOrFilter, options) and exports.exclude(url, keysOrFilter, options), which keep or drop the parameters of a query"
	for want, c := range map[string]Commit{
		"Fix the greeting":                             {Goal: "Fix the greeting."},
		"Greet politely":                               {Goal: "Fix the greeting", Title: "Greet politely."},
		"Add a cache":                                  {Goal: "Add a cache. It must be bounded."},
		"Add exports.pick and exports.exclude":         {Goal: long},
		"feat: add exports.pick and exports.exclude":   {Goal: long, Conventional: true},
		"fix(api): retry once":                         {Title: "fix(api): Retry once", Conventional: true},
		"docs: `README` has the flags":                 {Title: "README has the flags", Paths: []string{"README.md"}, Conventional: true},
		"Fix # 12 for @ ann":                           {Title: "Fix #12 for @ann"},
		"Complete step s":                              {Goal: "...", Step: "s"},
		strings.Repeat("é", 72):                        {Goal: strings.Repeat("é", 300)},
		strings.Repeat("lengthy ", 7) + "lengthy text": {Goal: strings.Repeat("lengthy ", 8) + "text of another size"},
	} {
		if got, _, _ := strings.Cut(c.Message(), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBodyIsWrappedAndHasNoLocalPath(t *testing.T) {
	message := Commit{
		Title: "Add it", Goal: "Add it", Run: "r", Step: "s", Checkout: "/home/jo/repo", Signoff: "Jo <jo@example.com>",
		Checks: []string{strings.Repeat("go test ./... && ", 20) + "true"},
		Summary: "Changed [a.go](/home/jo/repo/a.go:12), /home/jo/repo/b.go and /home/jo/.cache/belay/0123456789abcdef/work/0/tree/c.go. Closes #3.\n\n- " +
			strings.Repeat("word ", 30) + "\n" + strings.Repeat("x", 250),
	}.Message()
	for _, want := range []string{
		"Add it\n\nChanged a.go, b.go and c.go. Closes # 3.\n\n- word", "word\n  word", "Belay-Step: s\nSigned-off-by: Jo <jo@example.com>\n",
	} {
		if !strings.Contains(message, want) {
			t.Errorf("no %q in:\n%s", want, message)
		}
	}
	for line := range strings.SplitSeq(message, "\n") {
		if utf8.RuneCountInString(line) > longest {
			t.Errorf("too long: %s", line)
		}
	}
}
