package pullrequest

import (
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
			parts = append(parts, workerWords(a)...)
		}
	}
	return strings.Join(parts, "\n\n")
}

// givenUp says why a run will get no receipt without a person's help, and what its worker said.
// The reason is "" for a run that has only paused.
func givenUp(r *run.Run) (reason string, said []string) {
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
			return reason, workerWords(s.Last())
		}
	}
	switch {
	case r.Cancelled != nil:
		return "the work was cancelled", nil
	case r.Finalized != nil && !hasReceipt(r):
		return "there was nothing to change", nil
	}
	return "", nil
}

// workerWords quotes a worker, as a claim of its own.
func workerWords(a *run.Attempt) []string {
	said := strings.Join(slices.Concat([]string{a.Summary}, a.Report.Replies, a.Report.Caveats), "\n\n")
	summary := strings.TrimSpace(text.Clip(said, maxSummaryRunes))
	if summary == "" {
		return nil
	}
	return []string{"The agent says:\n\n> " + strings.ReplaceAll(summary, "\n", "\n> ")}
}
