package landing

import (
	"fmt"
	"strings"

	"belay/internal/run"
	"belay/internal/text"
)

// commitMessage says what the step was for, what was done, and why it was let in.
// The agents' words were redacted when they were journaled.
func (l *Lander) commitMessage(step run.Step) string {
	a := step.Last()
	goal := strings.TrimSpace(text.Block(l.config.Redactor.String(step.Goal)))
	subject, _, _ := strings.Cut(goal, "\n")
	subject = text.Clip(strings.TrimSuffix(subject, "."), 72)
	paragraphs := []string{subject}
	if subject != strings.TrimSuffix(goal, ".") {
		paragraphs = append(paragraphs, text.Clip(goal, 2000))
	}
	if summary := step.WorkerSummary(); summary != "" {
		paragraphs = append(paragraphs, text.Clip(text.Block(summary), 2000))
	}
	trailers := []string{"Review: " + text.Clip(text.Line(a.Reviewed.Verdict.Summary), 300)}
	for _, c := range step.Checks {
		trailers = append(trailers, "Checked: "+text.Clip(text.Line(l.config.Redactor.String(c.Run)), 300))
	}
	trailers = append(trailers, fmt.Sprintf("Belay-Run: %s\nBelay-Step: %s", l.ledger.ID, step.ID))
	return strings.Join(append(paragraphs, strings.Join(trailers, "\n")), "\n\n") + "\n"
}
