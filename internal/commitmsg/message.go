// Package commitmsg writes the message of a step's commit.
package commitmsg

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"belay/internal/forge/inert"
	"belay/internal/plan"
	"belay/internal/redact"
	"belay/internal/text"
)

const (
	width   = 72  // to which the body is wrapped
	longest = 100 // commitlint's limit for any line
	maxPart = 2000
)

// Commit is what a message is made from. Its texts are already redacted.
type Commit struct {
	Title, Summary string // the worker's; either may be empty
	Goal           string
	Paths          []string // the changed files
	Checks         []string
	Run, Step      string

	Checkout     string // its path, which is taken off the paths in the texts
	Conventional bool   // the subject needs a type, as in "fix: …"
	Signoff      string // "Name <address>", or ""
}

// Of starts the commit of a run's step, with what the plan says of it.
func Of(runID string, step plan.Step, redactor *redact.Redactor) Commit {
	c := Commit{Goal: redactor.String(step.Goal), Run: runID, Step: step.ID}
	for _, check := range step.Checks {
		c.Checks = append(c.Checks, redactor.String(check.Run))
	}
	return c
}

// Message gives a subject, a wrapped body and trailers. A forge will not act on anything in it.
func (c Commit) Message() string {
	goal, summary := c.plain(c.Goal), c.plain(c.Summary)
	subject, cut := c.subject(c.plain(c.Title), goal)
	paragraphs := []string{subject}
	if cut || summary == "" && c.Title != "" && goal != "" && c.Title != goal {
		paragraphs = append(paragraphs, body(goal))
	}
	if summary != "" {
		paragraphs = append(paragraphs, body(summary))
	}
	var trailers []string
	for _, check := range c.Checks {
		trailers = append(trailers, text.Clip(inert.CommitMessage("Checked: "+text.Line(c.relative(check))), longest))
	}
	trailers = append(trailers, "Belay-Run: "+c.Run, "Belay-Step: "+c.Step)
	if c.Signoff != "" {
		trailers = append(trailers, "Signed-off-by: "+c.Signoff)
	}
	return strings.Join(append(paragraphs, strings.Join(trailers, "\n")), "\n\n") + "\n"
}

var (
	// fileLink is a Markdown link to a local file, as Codex writes them.
	fileLink = compile(`\[([^\]\n]+)\]\(<?(?:file://)?/[^)\n]*\)`)
	// worktreePath is the directory of a worktree in belay's cache.
	worktreePath = compile(`/[^\s"'` + "`" + `(]*/[0-9a-f]{16}/(?:work|clean)/\d+/tree\b/?`)
	listMarker   = compile(`^\s*(?:[-*+]|\d+[.)]) +`)
)

func compile(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// plain takes out of a text what means something only on this machine.
func (c Commit) plain(s string) string {
	return strings.TrimSpace(c.relative(fileLink().ReplaceAllString(text.Block(s), "$1")))
}

func (c Commit) relative(s string) string {
	shorten := func(dir string) string {
		if strings.HasSuffix(dir, "/") {
			return ""
		}
		return "."
	}
	s = worktreePath().ReplaceAllStringFunc(s, shorten)
	if len(c.Checkout) <= 1 {
		return s
	}
	checkout := regexp.MustCompile(`\B` + regexp.QuoteMeta(strings.ToValidUTF8(c.Checkout, "\uFFFD")) + `(?:/|\b)`)
	return checkout.ReplaceAllStringFunc(s, shorten)
}

// body wraps each line that is too long, and keeps lists and indentation.
func body(s string) string {
	var lines []string
	for line := range strings.SplitSeq(text.Clip(s, maxPart), "\n") {
		if line = strings.TrimRight(line, " \t"); line == "---" { // git am would end the message there.
			continue
		}
		for part := range strings.SplitSeq(inert.CommitMessage(wrap(line)), "\n") {
			lines = append(lines, split(part)...)
		}
	}
	return strings.Join(lines, "\n")
}

func wrap(line string) string {
	if utf8.RuneCountInString(line) <= width {
		return line
	}
	lead := listMarker().FindString(line)
	if len(lead) > width/2 {
		lead = ""
	}
	var b strings.Builder
	b.WriteString(lead)
	column := len(lead)
	for i, word := range strings.Fields(line[len(lead):]) {
		size := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+size > width:
			b.WriteString("\n" + strings.Repeat(" ", len(lead)))
			column = len(lead)
		default:
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += size
	}
	return b.String()
}

// split breaks a line that wrapping could not shorten, unless that would break a URL.
func split(line string) (parts []string) {
	runes := []rune(line)
	for len(runes) > longest && !strings.Contains(line, "://") {
		parts, runes = append(parts, string(runes[:width])), runes[width:]
	}
	return append(parts, string(runes))
}
