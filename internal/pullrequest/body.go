package pullrequest

import (
	"html"
	"strings"

	"belay/internal/text"
)

// withoutHTML rewrites a receipt's Markdown report in Markdown alone. The forge's client makes all
// HTML and entities show as text, and does the work of the report's word joiners itself.
func withoutHTML(report string) string {
	entities := strings.NewReplacer("&#8288;", "", "&lt;", `\<`, "&gt;", `\>`, "&amp;", `\&`)
	var b strings.Builder
	for report != "" {
		before, rest, _ := strings.Cut(report, "<pre>\n")
		b.WriteString(entities.Replace(before))
		var output string
		output, report, _ = strings.Cut(rest, "\n</pre>")
		if rest != "" {
			b.WriteString(fenced(html.UnescapeString(output)))
		}
	}
	return b.String()
}

// fenced is a code block that nothing in s can close.
func fenced(s string) string {
	fence := text.Fence(s, 3)
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}
