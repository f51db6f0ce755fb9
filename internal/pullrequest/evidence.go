package pullrequest

import (
	"fmt"
	"strings"

	"belay/internal/forge"
	"belay/internal/forge/inert"
	"belay/internal/text"
)

// These keep a round's evidence within the 64 KiB that an amendment takes.
const (
	maxComments     = 10
	maxCommentBytes = 3 << 10
	maxJobs         = 3
	maxLogBytes     = 8 << 10
)

// instruction is belay's own wording of a round's task. What people and jobs said is only evidence.
func instruction(d decision) string {
	switch {
	case len(d.comments) == 0:
		return "Fix what made the pull request's CI fail"
	case len(d.jobs) == 0:
		return "Address the review comments on the pull request"
	}
	return "Address the review comments on the pull request, and fix what made its CI fail"
}

// evidence quotes a round's comments, numbered for the worker's replies, and the logs of its jobs.
// Each is redacted before it is cut, since part of a secret would go unnoticed.
func evidence(d decision, redact func(string) string) string {
	var parts []string
	for i, c := range d.comments {
		body := inert.Fit(redact(text.Block(strings.ReplaceAll(c.Body, "\r\n", "\n"))), maxCommentBytes, "… (cut short)")
		parts = append(parts, fmt.Sprintf("Comment %d: %s %s:\n%s", i+1, text.Line(c.Author.Login), describeComment(c), fenced(body)))
	}
	for _, job := range d.jobs {
		parts = append(parts, fmt.Sprintf("The job %q failed:\n%s", job.Name, fenced(text.Tail(redact(job.Detail), maxLogBytes))))
	}
	return redact(strings.Join(parts, "\n\n"))
}

func describeComment(c forge.Comment) string {
	switch {
	case c.Kind == forge.ChangesRequested:
		return "requested changes"
	case c.Path == "":
		return "commented"
	case c.Line == 0:
		return "commented on " + text.Line(c.Path)
	case c.OldSide:
		return fmt.Sprintf("commented on line %d of the old version of %s", c.Line, text.Line(c.Path))
	}
	return fmt.Sprintf("commented on line %d of %s", c.Line, text.Line(c.Path))
}
