package pullrequest

import (
	"strings"
	"testing"

	"belay/internal/run"
)

func TestEachCommentGetsItsOwnAnswer(t *testing.T) {
	attempt := func(replies ...string) run.Attempt {
		var a run.Attempt
		a.Summary, a.Report.Replies = "Did it all.", replies
		return a
	}
	r := &run.Run{Steps: []*run.Step{{Attempts: []run.Attempt{
		attempt("Comment 1: Renamed.", "**Comment #2:** Not yet.", "Comment 10: Ten."),
		attempt("comment 2 - Done after all.", "The finding is wrong.", "Comment 3 is like comment 1"),
	}}}}
	for number, want := range map[int]string{
		1:  "The agent says:\n\n> Renamed.",
		2:  "The agent says:\n\n> Done after all.",
		3:  "The agent gave no answer to this comment. Of its whole change it says:\n\n> Did it all.",
		10: "The agent says:\n\n> Ten.",
	} {
		if got := strings.TrimSpace(quoteWorker(r, number)); got != want {
			t.Errorf("comment %d gets %q", number, got)
		}
	}
}
