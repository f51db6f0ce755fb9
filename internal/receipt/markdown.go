package receipt

import (
	"bytes"
	"embed"
	"fmt"
	"html"
	"strings"
	"text/template"
	"unicode"

	"belay/internal/run"
	"belay/internal/text"
)

//go:embed templates
var templates embed.FS

// markdownBytes leaves room for a few words more in a pull request's description, which GitHub ends at 65,536 characters.
const markdownBytes = 60_000

// markdownRunes is the most of any one text that a Markdown report shows.
const markdownRunes = 1000

// detail is how much a Markdown report says.
type detail struct {
	items int  // of each list
	steps bool // a section for each step
}

// markdown gives the most detailed report that fits.
func (r report) markdown() ([]byte, error) {
	var d detail
	funcs := commonFuncs()
	funcs["md"], funcs["code"], funcs["pre"] = markdownText, markdownCode, markdownPre
	funcs["detailed"] = func() bool { return d.steps }
	funcs["upto"] = func(n int) int { return min(n, d.items) }
	funcs["more"] = func(n int) string {
		if n <= d.items {
			return ""
		}
		return fmt.Sprintf("\n… and %d more.\n", n-d.items)
	}
	t, err := template.New("report.md.tmpl").Funcs(funcs).ParseFS(templates, "templates/report.md.tmpl")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for _, d = range []detail{{50, true}, {250, false}, {50, false}, {10, false}, {1, false}} {
		if d.steps && len(r.Rows) > d.items {
			continue
		}
		out.Reset()
		if err := t.Execute(&out, r); err != nil || out.Len() <= markdownBytes {
			return out.Bytes(), err
		}
	}
	return out.Bytes(), nil
}

func commonFuncs() template.FuncMap {
	return template.FuncMap{
		"short": func(id any) string { return text.Short(fmt.Sprint(id)) }, // a git.Hash or a digest
		"count": text.Count, "clip": func(n int, s string) string { return text.Clip(s, n) },
		"who": run.Who, "tokens": tokens, "clock": clock, "outcome": outcome,
	}
}

// markdownText makes one line that renders as s: no markup, link, mention or issue reference.
func markdownText(s string) string {
	runes := []rune(text.Clip(text.Line(s), markdownRunes))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	leading := true // only digits so far, so this could still begin a list or a heading
	for i, r := range runes {
		link := r == ':' && i+1 < len(runes) && runes[i+1] == '/' || r == '.' && strings.EqualFold(string(runes[max(i-3, 0):i]), "www")
		switch {
		case r == '<' || r == '>' || r == '&':
			b.WriteString(html.EscapeString(string(r)))
		case (r == '@' || r == '#') && inWord(i+1):
			// Hosts find these after Markdown is rendered, so only a word joiner stops them.
			b.WriteString(string(r) + "&#8288;")
		case strings.ContainsRune("\\`*[]|~$#", r), r == '_' && !(inWord(i-1) && inWord(i+1)), link,
			leading && strings.ContainsRune("+-=.)", r) && !inWord(i+1):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
		leading = leading && unicode.IsDigit(r)
	}
	return b.String()
}

// markdownCode is a code span, or plain text for what could end one or a table's cell.
func markdownCode(s string) string {
	if line := text.Clip(text.Line(s), markdownRunes); line != "" && !strings.ContainsAny(line, "`|<>") {
		return "`" + line + "`"
	}
	return markdownText(s)
}

// markdownPre shows the last lines of output.
func markdownPre(s string) string {
	lines := strings.Split(strings.TrimSpace(text.Block(s)), "\n")
	if over := len(lines) - 20; over > 0 {
		lines = append([]string{"…"}, lines[over:]...)
	}
	output := strings.Join(mapped(lines, func(line string) string { return text.Clip(line, 200) }), "\n")
	fence := "```"
	for strings.Contains(output, fence) {
		fence += "`"
	}
	return fence + "text\n" + output + "\n" + fence
}
