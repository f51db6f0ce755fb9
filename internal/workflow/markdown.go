package workflow

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"belay/internal/text"
)

// Markdown writes the report for people. Models' text appears only as code,
// so that it can add no heading, link, image, mention or HTML.
func (r Report) Markdown() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# Findings of %s\n\n**%s.**\n", codeSpan(r.Workflow), r.Summary())
	if r.Subject != "" {
		fmt.Fprintf(&b, "\nExamined: %s\n", codeSpan(r.Subject))
	}
	if len(r.Failures) > 0 {
		b.WriteString("\n## Failed\n\n")
	}
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "- %s: %s\n", codeSpan(f.ID), codeSpan(f.Reason))
	}
	var section Status
	for _, f := range r.Findings {
		if f.Status != section {
			section = f.Status
			fmt.Fprintf(&b, "\n## %s%s\n", strings.ToUpper(string(section[:1])), section[1:])
		}
		f.markdown(&b)
	}
	return b.Bytes()
}

func (f Finding) markdown(b *bytes.Buffer) {
	fmt.Fprintf(b, "\n### %s\n\n%s", codeSpan(f.Summary), codeSpan(f.ID))
	if f.severityRank() >= 0 {
		fmt.Fprintf(b, ", %s", f.Severity)
	}
	if f.File != "" {
		fmt.Fprintf(b, ", at %s", codeSpan(strings.TrimSuffix(fmt.Sprint(f.File, ":", f.Line), ":0")))
	}
	if f.Fix != nil && f.Fix.Commit != "" {
		fmt.Fprintf(b, ". Fixed in %s", codeSpan(text.Short(f.Fix.Commit)))
	} else if f.Fix != nil {
		fmt.Fprintf(b, ". **Not fixed**: %s", codeSpan(f.Fix.Reason))
	}
	b.WriteString(".\n")
	if body := text.Block(f.body()); body != "" {
		fence := text.Fence(body, 3)
		fmt.Fprintf(b, "\n%stext\n%s\n%s\n", fence, body, fence)
	}
}

// body is all that a finding says beyond its summary, as plain text.
func (f Finding) body() string {
	var parts []string
	for _, part := range [][2]string{
		{"", f.Details},
		{"Evidence:\n- ", strings.Join(f.Evidence, "\n- ")},
		{"To reproduce: ", f.Repro},
		{"Why " + string(f.Status) + ": ", f.Reason},
		{"Also reported as:\n- ", strings.Join(f.Duplicates, "\n- ")},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, "\n\n")
}

func codeSpan(s string) string {
	s = cmp.Or(strings.TrimSpace(text.Line(s)), "none")
	fence := text.Fence(s, 1)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}
