package pullrequest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
)

// maxSummaryRunes bounds a worker's words in a reply.
const maxSummaryRunes = 4000

// doneReply says what a run with a receipt did.
func doneReply(r *run.Run) string {
	parts := []string{fmt.Sprintf("Pushed %s, which passed its checks and review.", r.Tip())}
	for _, s := range r.Steps {
		if a := s.Last(); a != nil {
			parts = append(parts, "Changed: "+text.List(a.Paths(), 10))
			if aside := run.AsidePaths(a.SetAside); len(aside) > 0 {
				parts = append(parts, "Left out, since the approved scope does not allow it: "+text.List(aside, 10))
			}
		}
	}
	return strings.Join(parts, "\n\n")
}

// giveUpReason says why a run will get no receipt without a person's help.
// The reason is "" for a run that has only paused.
func giveUpReason(r *run.Run) (reason string) {
	for _, s := range append(slices.Clone(r.Steps), r.Final) {
		if s == nil || s.Last() == nil {
			continue
		}
		if stage := r.Next(s); stage == run.Block || stage == run.Ask {
			reason = s.Last().FailureReason()
			if aside := run.AsidePaths(s.SetAside()); len(aside) > 0 {
				reason += "; the approved scope does not allow changing " + text.List(aside, 10)
			}
			if reason == "" {
				reason = r.Why(s)
			}
			return reason
		}
	}
	switch {
	case r.Cancelled != nil:
		return "the work was cancelled"
	case r.Finalized != nil && !hasReceipt(r):
		return "there was nothing to change"
	}
	return ""
}

// quoteWorker quotes the worker's newest answer to a round's comment, by its number, as a claim of the worker's own.
// If it gave none, its summary stands in. Its answers to other comments never do.
func quoteWorker(r *run.Run, number int) string {
	var answer, summary string
	for _, s := range r.Steps {
		for _, a := range s.Attempts {
			var answers []string
			for _, reply := range a.Report.Replies {
				if n, words := run.CommentAnswered(reply); n == number {
					answers = append(answers, words)
				}
			}
			answer = cmp.Or(strings.Join(answers, "\n\n"), answer)
			summary = cmp.Or(strings.TrimSpace(strings.Join(append([]string{a.Summary}, a.Report.Caveats...), "\n\n")), summary)
		}
	}
	lead := "The agent says:"
	if answer == "" {
		lead, answer = "The agent gave no answer to this comment. Of its whole change it says:", summary
	}
	if answer == "" {
		return ""
	}
	return "\n\n" + lead + "\n\n> " + strings.ReplaceAll(text.Clip(answer, maxSummaryRunes), "\n", "\n> ")
}
